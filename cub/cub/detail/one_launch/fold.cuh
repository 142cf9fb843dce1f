// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// How a block reduces its items where any order of combining will do. reduce.cuh has the job.
//
// CUB's agent has a path for each kind of tile, and waits for the loads of a short one in turn. That would add a
// twentieth to a small call.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/between_blocks.cuh>
#include <cub/util_ptx.cuh>
#include <cub/util_type.cuh>

// NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot use std::array.
CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

// The operator of a search, whose terms are the indices that match. With it a reduction stops early.
struct first_found
{
  static constexpr int none = most_items;

  _CCCL_DEVICE int operator()(int one, int other) const
  {
    return lesser(one, other);
  }
};

template <class Sum, class In, class Transform>
_CCCL_DEVICE _CCCL_FORCEINLINE Sum term_at(In& in, Transform& transform, int index)
{
  if constexpr (::cuda::std::is_pointer_v<In>)
  {
    it_value_t<In> copy = in[index]; // As in stock, a transform that changes its argument leaves the array alone.
    return transform(copy);
  }
  else
  {
    return transform(in[index]);
  }
}

// Adds a thread's items of some rows to its total, or starts that. All are loaded before any is combined.
template <int Rows, bool AreFull, class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE void fold_rows(Job& job, typename Job::sum& total, bool starts, int own, int end)
{
  const auto has = [&](int row) { return AreFull || row == 0 || row * Job::threads < end - own; };
  typename Job::sum terms[Rows];
  one_launch::start_afresh(terms);
#pragma unroll
  for (int row = 0; row < Rows; ++row)
  {
    if (has(row))
    {
      terms[row] = one_launch::term_at<typename Job::sum>(job.in, job.transform, own + (row * Job::threads));
    }
  }
#pragma unroll
  for (int row = 0; row < Rows; ++row)
  {
    if (row == 0 && starts)
    {
      total = terms[0];
    }
    else if (has(row))
    {
      total = job.op(total, terms[row]);
    }
  }
}

// The thread's share of the items from `first` to `end`. It leaves the total alone if it has none.
template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE void fold_items(Job& job, typename Job::sum& total, int first, int end)
{
  constexpr int full_rows    = Job::policy::ITEMS_PER_THREAD;
  constexpr int guarded_rows = 4; // A thread has too few predicates to have more loads under way.
  const int start            = first + static_cast<int>(threadIdx.x);
  int own                    = start;
#pragma unroll 1
  for (; (full_rows - 1) * Job::threads < end - own; own += full_rows * Job::threads)
  {
    one_launch::fold_rows<full_rows, true>(job, total, own == start, own, end);
  }
#pragma unroll 1
  for (; own < end; own += guarded_rows * Job::threads)
  {
    one_launch::fold_rows<guarded_rows, false>(job, total, own == start, own, end);
  }
}

// Gives the thread's first match. Tiles are drawn in order, so few are read after one, however few blocks are resident.
template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE int search_tiles(Job& job, scratch_layout* scratch, int blocks, int tiles, int count)
{
  __shared__ int drawn;
  const bool draws = tiles > blocks;
  int tile         = static_cast<int>(blockIdx.x);
  int found        = first_found::none;
  do
  {
    if (draws)
    {
      if (threadIdx.x == 0)
      {
        drawn = static_cast<int>(atomicAdd(&scratch->tickets, 1U));
      }
      __syncthreads();
      tile = drawn;
      if (tile >= tiles)
      {
        return found;
      }
    }
    const int first = tile * Job::tile_items;
    one_launch::fold_items(job, found, first, lesser(first + Job::tile_items, count));
  } while (draws && __syncthreads_or(found != first_found::none) == 0);
  if (draws && threadIdx.x == 0)
  {
    atomicMax(&scratch->tickets, static_cast<unsigned>(tiles)); // All earlier tiles have been drawn.
  }
  return found;
}

// Leaves what the first `holders` threads hold, combined, in the first.
template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE void fold_threads(Job& job, typename Job::sum& own, int holders)
{
  constexpr int warps = Job::threads / warp_lanes;
  __shared__ Uninitialized<typename Job::sum[warps]> of_warps;
  const int thread = static_cast<int>(threadIdx.x);
  const int lane   = thread % warp_lanes;
#pragma unroll
  for (int distance = 1; distance < warp_lanes; distance *= 2)
  {
    typename Job::sum later = ShuffleDown<warp_lanes>(own, distance, warp_lanes - 1, all_lanes);
    if (lane + distance < warp_lanes && thread + distance < holders)
    {
      own = job.op(own, later);
    }
  }
  if (lane == 0)
  {
    of_warps.Alias()[thread / warp_lanes] = own;
  }
  __syncthreads();
  own = of_warps.Alias()[0];
#pragma unroll
  for (int warp = 1; warp < warps; ++warp)
  {
    typename Job::sum later = of_warps.Alias()[warp];
    if (warp * warp_lanes < holders)
    {
      own = job.op(own, later);
    }
  }
}

} // namespace detail::one_launch
CUB_NAMESPACE_END
// NOLINTEND(modernize-avoid-c-arrays)
