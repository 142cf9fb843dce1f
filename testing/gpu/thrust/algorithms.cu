// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "algorithms.h"

#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

namespace test
{
namespace
{

struct trap
{
  __device__ int operator()(int /*left*/, int /*right*/) const
  {
    __trap();
    return 0;
  }
};

} // namespace

void scan(cudaStream_t stream, const keys& data)
{
  thrust::inclusive_scan(thrust::cuda::par_nosync.on(stream), data.begin(), data.end(), data.begin());
}

void sort(cudaStream_t stream, const keys& data)
{
  thrust::sort(thrust::cuda::par_nosync.on(stream), data.begin(), data.end());
}

void sort_by_key(cudaStream_t stream, const keys& data, const keys& values)
{
  thrust::sort_by_key(thrust::cuda::par_nosync.on(stream), data.begin(), data.end(), values.begin());
}

void scan_on_default_stream(const keys& data)
{
  thrust::inclusive_scan(thrust::cuda::par_nosync, data.begin(), data.end(), data.begin());
}

void sort_on_default_stream(const keys& data)
{
  thrust::sort(thrust::cuda::par_nosync, data.begin(), data.end());
}

void scan_with_par(cudaStream_t stream, const keys& data)
{
  thrust::inclusive_scan(thrust::cuda::par.on(stream), data.begin(), data.end(), data.begin());
}

void faulting_reduce(cudaStream_t stream)
{
  const thrust::counting_iterator<int> first{0};
  static_cast<void>(thrust::reduce(thrust::cuda::par_nosync.on(stream), first, first + 1000, 0, trap{}));
}

} // namespace test
