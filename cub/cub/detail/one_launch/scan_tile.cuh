// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a block of the scan does with one tile. scan.cuh describes the jobs.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/between_blocks.cuh>
#include <cub/util_ptx.cuh>
#include <cub/util_type.cuh>

// NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot use std::array.
CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

inline constexpr int scan_threads = 256;
inline constexpr int scan_warps   = scan_threads / warp_lanes;

// Unrolled, so that a thread's items stay in registers.
template <int MostRows, class Visit>
_CCCL_DEVICE _CCCL_FORCEINLINE void for_each_row(int rows, Visit visit)
{
#pragma unroll
  for (int row = 0; row < MostRows; row += 2)
  {
    if (row != 0)
    {
      visit(row - 1);
    }
    visit(row);
    if (row + 1 == rows)
    {
      return;
    }
  }
}

// Inclusive, over the first lanes, which are those that have a value. Unlike cub::WarpScan, it never shows the job what
// the other lanes hold.
template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE void scan_warp(Job& job, typename Job::sum& own, bool has_value)
{
  const int lane = static_cast<int>(threadIdx.x) % warp_lanes;
#pragma unroll
  for (int distance = 1; distance < warp_lanes; distance *= 2)
  {
    typename Job::sum earlier = ShuffleUp<warp_lanes>(own, distance, 0, all_lanes);
    if (lane >= distance && has_value)
    {
      own = job.combine(earlier, own);
    }
  }
}

// Scans the first `count` of a warp's sums in place. Each lane takes neighbours, which needs the fewest shuffles. Gives
// the scan through the lane's last, if it has all its neighbours.
template <int MostRows, bool IsInner, class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE typename Job::sum scan_in_shared(Job& job, typename Job::sum* sums, int lane, int rows,
                                                                int count)
{
  using sum       = typename Job::sum;
  const int first = lane * rows;
  sum own[MostRows];
  one_launch::start_afresh(own);
  sum through;
  for_each_row<MostRows>(rows, [&](int step) {
    own[step] = sums[first + step];
    if (step != 0 && (IsInner || first + step < count))
    {
      own[step] = job.combine(through, own[step]);
    }
    through = own[step];
  });
  one_launch::scan_warp(job, through, IsInner || first + rows <= count);
  sum before = ShuffleUp<warp_lanes>(through, 1, 0, all_lanes);
  for_each_row<MostRows>(rows, [&](int step) {
    sums[first + step] = first != 0 && (IsInner || first + step < count) ? job.combine(before, own[step]) : own[step];
  });
  return through;
}

// The first `count` of `sums`, combined. Meaningless if there are none.
template <int Most, class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE typename Job::sum fold(Job& job, const typename Job::sum* sums, int count)
{
  typename Job::sum total                 = sums[0];
  [[maybe_unused]] constexpr int unrolled = sizeof(total) <= 16 ? Most : 1;
#pragma unroll unrolled
  for (int index = 1; index < Most; ++index)
  {
    typename Job::sum next = sums[index];
    if (index < count)
    {
      total = job.combine(total, next);
    }
  }
  return total;
}

// A warp combines its part of what the tiles from `first` on have published, with a thread for each.
template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE void await_earlier_tiles(const tile_values<typename Job::sum>& published, Job& job,
                                                        int first, int lookers, typename Job::sum& combined)
{
  const int thread = static_cast<int>(threadIdx.x);
  typename Job::sum seen;
  if (thread < lookers)
  {
    published.await(first + thread, seen);
    if (job.may_overwrite_other_tiles)
    {
      fence();
    }
  }
  one_launch::scan_warp(job, seen, thread < lookers);
  if (thread == lookers - 1 || (thread < lookers && thread % warp_lanes == warp_lanes - 1))
  {
    combined = seen;
  }
}

template <class Sum, int MostRows>
struct scan_memory
{
  Sum in_warp[scan_warps][MostRows * warp_lanes];
  // Those of the earlier tiles, by the warps that waited for them, and then those of this tile's warps. Nobody needs
  // that of a warp or a tile that is not full, since nothing follows it.
  Sum earlier[2 * scan_warps];
};

// The first tile of a group stands for all that came earlier: it waits for the group before, and then publishes the
// whole scan. Any other publishes its own sum, and waits for those before it in its group. So few wait for a wait.
[[nodiscard]] _CCCL_DEVICE inline bool opens_group(int tile)
{
  return tile != 0 && tile % scan_threads == 0;
}

template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE void publish_sum(const tile_values<typename Job::sum>& published, Job& job, int tile,
                                                const typename Job::sum& value)
{
  if (job.may_overwrite_other_tiles)
  {
    fence();
  }
  published.publish(tile, value);
}

// All threads call it. Fills `earlier`, and gives how many of its sums come before the thread's warp.
template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE int exchange_sums(typename Job::sum* earlier,
                                                 const tile_values<typename Job::sum>& published, Job& job, int tile,
                                                 const typename Job::sum& through_lane, bool publishes)
{
  static_assert(tile_values<typename Job::sum>::group == scan_threads);
  const int thread        = static_cast<int>(threadIdx.x);
  const int warp          = thread / warp_lanes;
  const int lookers       = tile == 0 ? 0 : ((tile - 1) % scan_threads) + 1;
  const int looking_warps = ceil_div(lookers, warp_lanes);
  if (thread % warp_lanes == warp_lanes - 1)
  {
    earlier[looking_warps + warp] = through_lane;
  }
  __syncthreads();
  if (publishes && !opens_group(tile))
  {
    one_launch::publish_sum(published, job, tile,
                            one_launch::fold<scan_warps>(job, earlier + looking_warps, scan_warps));
  }
  __syncwarp();
  if (warp < looking_warps)
  {
    one_launch::await_earlier_tiles(published, job, tile - lookers, lookers, earlier[warp]);
  }
  __syncthreads();
  if (thread == 0 && tile != 0)
  {
    published.report_read(tile - 1);
  }
  return looking_warps + warp;
}

// An inner tile has all the rows and neither the first item nor the last, which spares it a third of the instructions.
template <int MostRows, bool IsInner, class Job, class AfterWaiting>
_CCCL_DEVICE _CCCL_FORCEINLINE void scan_tile(scan_memory<typename Job::sum, MostRows>& shared,
                                              const tile_values<typename Job::sum>& published, Job& job, int tile,
                                              int rows, int count, AfterWaiting after_waiting)
{
  using sum            = typename Job::sum;
  const int warp_items = rows * warp_lanes;
  const int thread     = fresh_thread_index();
  const int warp       = thread / warp_lanes;
  const int lane       = thread % warp_lanes;
  const int first      = ((tile * scan_warps) + warp) * warp_items; // The warp's.

  sum* const sums = shared.in_warp[warp];

  const auto for_each_item = [&](auto visit) {
    for_each_row<MostRows>(rows, [&](int row) {
      const int in_warp = (row * warp_lanes) + lane;
      const int index   = first + in_warp;
      if constexpr (IsInner)
      {
        __builtin_assume(index != 0 && index + 1 < count);
      }
      if (IsInner || index < count)
      {
        visit(row, in_warp, index);
      }
    });
  };

  typename Job::item items[MostRows];
  one_launch::start_afresh(items);
  for_each_item([&](int row, int /*in_warp*/, int index) { job.load(index, count, items[row]); });
  const bool publishes = thread == scan_threads - 1 && first + warp_items < count;
  if (publishes)
  {
    published.await_place(tile);
  }
  for_each_item([&](int row, int in_warp, int index) { sums[in_warp] = job.term(index, count, items[row]); });
  __syncwarp();
  sum through_lane = one_launch::scan_in_shared<MostRows, IsInner>(job, sums, lane, rows, count - first);

  const int earlier_sums = one_launch::exchange_sums(shared.earlier, published, job, tile, through_lane, publishes);
  after_waiting();
  if (!IsInner && first >= count)
  {
    return;
  }

  sum prefix = one_launch::fold<2 * scan_warps>(job, shared.earlier, earlier_sums);
  if (publishes && opens_group(tile))
  {
    one_launch::publish_sum(published, job, tile, job.combine(prefix, through_lane));
  }
  const auto scanned_to = [&](int in_warp) {
    sum own = sums[in_warp];
    return IsInner || first != 0 ? job.combine(prefix, own) : own;
  };
  for_each_item([&](int row, int in_warp, int index) {
    job.store(
      index, count, items[row], [&] { return in_warp != 0 ? scanned_to(in_warp - 1) : prefix; },
      [&] { return scanned_to(in_warp); });
  });
  if constexpr (Job::has_total && !IsInner)
  {
    if (lane == 0 && count - first <= warp_items)
    {
      job.finish(count, scanned_to(count - first - 1));
    }
  }
}

} // namespace detail::one_launch
CUB_NAMESPACE_END
// NOLINTEND(modernize-avoid-c-arrays)
