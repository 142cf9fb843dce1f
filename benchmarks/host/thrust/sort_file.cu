// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The file whose compile time is measured, on stock CCCL and on ours.

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

void sort(cudaStream_t stream, thrust::device_vector<int>& keys)
{
  thrust::sort(thrust::cuda::par_nosync.on(stream), keys.begin(), keys.end());
}
