// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Does the same for each index. A job's `make(index)` reads, and its `put(index, made)` writes.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/launcher.cuh>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

inline constexpr int each_threads                   = 256;
inline constexpr int each_blocks_per_multiprocessor = 8;

// Makes all before it puts any, so that the loads overlap. Recursion holds values that have no default constructor.
template <int Rows, class Make, class Put>
_CCCL_DEVICE _CCCL_FORCEINLINE void make_and_put(int index, [[maybe_unused]] int stride, int end, Make& make, Put& put)
{
  if (index < end)
  {
    auto made = make(index);
    if constexpr (Rows > 1)
    {
      one_launch::make_and_put<Rows - 1>(index + stride, stride, end, make, put);
    }
    put(index, made);
  }
}

template <int Rows, class Make, class Put>
_CCCL_DEVICE _CCCL_FORCEINLINE void for_indices(int first, int stride, int end, Make make, Put put)
{
  for (int index = first; index < end; index += Rows * stride)
  {
    one_launch::make_and_put<Rows>(index, stride, end, make, put);
  }
}

template <class Job, class Size>
_CCCL_VISIBILITY_HIDDEN __global__ __launch_bounds__(each_threads) void each_kernel(scratch_halves /*none*/, Job job,
                                                                                    Size size)
{
  one_launch::for_indices<Job::rows>(
    static_cast<int>((blockIdx.x * each_threads) + threadIdx.x), static_cast<int>(gridDim.x * each_threads), size.get(),
    [&](int index) { return job.make(index); }, [&](int index, auto& made) { job.put(index, made); });
}

template <class Launcher, class Job, class Size>
[[nodiscard]] auto each(Launcher& on, const Job& job, const Size& size)
{
  const int blocks = blocks_for(ceil_div(size.bound(), each_threads), each_blocks_per_multiprocessor);
  return on.launch(each_kernel<Job, Size>, {blocks, each_threads, 0}, job, size);
}

} // namespace detail::one_launch
CUB_NAMESPACE_END
