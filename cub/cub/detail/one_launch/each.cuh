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
template <int Rows, bool IsFull, class Make, class Put>
_CCCL_DEVICE _CCCL_FORCEINLINE void make_and_put(int index, int end, Make& make, Put& put)
{
  if (IsFull || index < end)
  {
    auto made = make(index);
    if constexpr (Rows > 1)
    {
      one_launch::make_and_put<Rows - 1, IsFull>(index + each_threads, end, make, put);
    }
    put(index, made);
  }
}

// Blocks take whole tiles while there is one for each, and share the rest by rows.
template <class Job, class Size>
_CCCL_VISIBILITY_HIDDEN __global__ __launch_bounds__(each_threads) void each_kernel(scratch_halves /*none*/, Job job,
                                                                                    Size size)
{
  const auto make  = [&](int index) { return job.make(index); };
  const auto put   = [&](int index, auto& made) { job.put(index, made); };
  const int count  = size.get();
  const int thread = static_cast<int>(threadIdx.x);
  const int row    = static_cast<int>(blockIdx.x) * each_threads;
  const int stride = static_cast<int>(gridDim.x) * each_threads;
  int done         = 0;
  if constexpr (Job::rows > 1)
  {
    for (; count - done >= Job::rows * stride; done += Job::rows * stride)
    {
      one_launch::make_and_put<Job::rows, true>(done + (Job::rows * row) + thread, count, make, put);
    }
  }
  for (int index = done + row + thread; index < count; index += stride)
  {
    one_launch::make_and_put<1, true>(index, count, make, put);
  }
}

template <class Launcher, class Job, class Size>
[[nodiscard]] auto each(Launcher& on, const Job& job, const Size& size)
{
  const int blocks = blocks_for(ceil_div(size.bound(), each_threads), each_blocks_per_multiprocessor);
  return on.launch(each_kernel<Job, Size>, {blocks, each_threads, 0}, job, size);
}

} // namespace detail::one_launch
CUB_NAMESPACE_END
