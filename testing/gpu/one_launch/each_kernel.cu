// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "each_kernel.h"

#include <thrust/execution_policy.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

namespace test
{

// With linkage, so that both units instantiate the same templates with it.
struct is_odd_key
{
  __host__ __device__ bool operator()(unsigned key) const
  {
    return key % 2 != 0;
  }
};

namespace
{

void scan(cudaStream_t stream, unsigned* first, unsigned* last)
{
  thrust::inclusive_scan(thrust::cuda::par_nosync.on(stream), first, last, first);
}

void sort(cudaStream_t stream, unsigned* first, unsigned* last)
{
  thrust::sort(thrust::cuda::par_nosync.on(stream), first, last);
}

unsigned sum(cudaStream_t stream, unsigned* first, unsigned* last)
{
  return thrust::reduce(thrust::cuda::par_nosync.on(stream), first, last);
}

unsigned* put_odd_first(cudaStream_t stream, unsigned* first, unsigned* last)
{
  return thrust::stable_partition(thrust::cuda::par_nosync.on(stream), first, last, is_odd_key{});
}

} // namespace

#ifdef CCCL_ASYNC_STOCK_KERNELS
each_kernel stock_kernels{scan, sort, sum, put_odd_first};
#else
each_kernel our_kernels{scan, sort, sum, put_odd_first};
#endif

} // namespace test
