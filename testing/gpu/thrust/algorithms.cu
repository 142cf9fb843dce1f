// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "algorithms.h"

#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/transform_reduce.h>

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

// A permutation of the indices, since the prime is larger than any count.
struct scrambled
{
  std::size_t count;

  __host__ __device__ unsigned operator()(std::size_t index) const
  {
    return static_cast<unsigned>(index * 2654435761U % count);
  }
};

struct is_misplaced
{
  const unsigned* first;

  __host__ __device__ int operator()(std::size_t index) const
  {
    return first[index] != index ? 1 : 0;
  }
};

} // namespace

void scan(cudaStream_t stream, const keys& data)
{
  thrust::inclusive_scan(thrust::cuda::par_nosync.on(stream), data.begin(), data.end(), data.begin());
}

void sort(cudaStream_t stream, const keys& data)
{
  sort(stream, data.begin(), static_cast<std::size_t>(data.end() - data.begin()));
}

void sort_by_key(cudaStream_t stream, const keys& data, const keys& values)
{
  thrust::sort_by_key(thrust::cuda::par_nosync.on(stream), data.begin(), data.end(), values.begin());
}

void scan_and_sort(cudaStream_t stream, cuda::mr::workspace& attached, const keys& scanned, const keys& sorted)
{
  const auto policy = thrust::cuda::par_nosync(attached).on(stream);
  thrust::inclusive_scan(policy, scanned.begin(), scanned.end(), scanned.begin());
  thrust::sort(policy, sorted.begin(), sorted.end());
}

void scramble(cudaStream_t stream, unsigned* first, std::size_t count)
{
  thrust::tabulate(thrust::cuda::par_nosync.on(stream), first, first + count, scrambled{count});
}

void sort(cudaStream_t stream, unsigned* first, std::size_t count)
{
  thrust::sort(thrust::cuda::par_nosync.on(stream), first, first + count);
}

bool is_sorted_scramble(cudaStream_t stream, const unsigned* first, std::size_t count)
{
  const thrust::counting_iterator<std::size_t> index{0};
  return thrust::transform_reduce(thrust::cuda::par.on(stream), index, index + static_cast<std::ptrdiff_t>(count),
                                  is_misplaced{first}, 0, cuda::std::bit_or<int>{})
         == 0;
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

bool sums_right(cudaStream_t stream, const keys& data)
{
  const unsigned sum              = thrust::reduce(thrust::cuda::par_nosync.on(stream), data.begin(), data.end());
  const std::vector<unsigned> all = data.now();
  return sum == std::accumulate(all.begin(), all.end(), 0U);
}

void faulting_reduce(cudaStream_t stream)
{
  const thrust::counting_iterator<int> first{0};
  static_cast<void>(thrust::reduce(thrust::cuda::par_nosync.on(stream), first, first + 1000, 0, trap{}));
}

} // namespace test
