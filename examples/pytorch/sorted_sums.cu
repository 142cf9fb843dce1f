// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Plain Thrust: nothing here knows of PyTorch, or of cccl-async.

#include "sorted_sums.cuh"
#include "sorted_sums.h"

void sorted_sums(cudaStream_t stream, const float* weights, std::int64_t count, float* sums, std::int32_t* order)
{
  sorted_sums_under(thrust::cuda::par_nosync.on(stream), weights, count, sums, order);
}
