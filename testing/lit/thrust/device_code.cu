// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Thrust calls inside kernels compile as they do with stock CCCL.
//
// RUN: %{nvcc} -c %s -o %t.o
// RUN: %{nvcc} -c %s -o %t.o -rdc=true

#include <thrust/execution_policy.h>
#include <thrust/find.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

__global__ void scan_rows(int* first, int* last)
{
  thrust::sort(thrust::seq, first, last);
  thrust::inclusive_scan(thrust::device, first, last, first);
  thrust::inclusive_scan(thrust::cuda::par_nosync, first, last, first);
  *thrust::find(thrust::cuda::par_nosync, first, last, 1) = thrust::reduce(thrust::cuda::par_nosync, first, last);
}
