// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A scan in one launch, of which selections and the algorithms by key are special cases.
//
// A *job* says what is scanned, and what becomes of it. It is called only for items that exist, once for each.
//
//   item, sum                   what a thread keeps of an index, and what is scanned
//   load(index, count, item)    reads all that the job needs, before the tile writes anything
//   term(index, count, item)    the item's share of the scan
//   combine(earlier, later)     associative
//   store(index, count, item, before, through)
//                               may call the last two for the scan without and with the item. Index 0 has no `before`
//   has_total                   whether `finish(count, sum)` gets the scan through the last item
//   may_overwrite_other_tiles   whether `store` may overwrite what an earlier tile loads
//   has_no_read_only_loads      whether that is known of the user's iterators and operators too
//   has_second_step             whether `second_step` follows, for all items, once every `store` is done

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

inline constexpr int scan_usual_tiles               = 128;
inline constexpr int scan_blocks_per_multiprocessor = 4;

// A warp loads and stores in rows of 32 neighbouring items, which coalesce. Their number is odd, so that lanes that
// take as many neighbours from shared memory meet in no bank. More of them serve large sizes, and compile slowly.
template <class Job, class Size>
using scan_tiling =
  tiling<scan_threads,
         (clamped((Size::is_exact ? 224 : 288) / (sizeof(typename Job::item) + sizeof(typename Job::sum)), 1,
                  Size::is_exact ? 9 : 15)
          - 1)
           | 1,
         scan_usual_tiles>;

template <class Job, class Size>
[[nodiscard]] _CCCL_HOST_DEVICE constexpr int scan_rows(int count)
{
  using tiles = scan_tiling<Job, Size>;
  // One tile needs no scratch, which the host must know to gain by.
  const bool is_one_tile = Size::is_exact && count <= tiles::most_rows * scan_threads;
  return (is_one_tile ? ceil_div(count, scan_threads) : tiles::rows(count)) | 1;
}

// Blocks that loop keep memory busy only if all are resident. Wide items would spill for that, and 0 asks for nothing.
template <class Job, class Size>
inline constexpr int least_resident_blocks =
  !Size::is_exact && sizeof(typename Job::item) + sizeof(typename Job::sum) <= 48 ? scan_blocks_per_multiprocessor : 0;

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

// A tile publishes its own sum, and waits for all before it in its group, so that few wait for another's wait. The
// first of a group stands for all that came earlier: it waits for the group before, and then publishes the whole scan.
//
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

  static_assert(tile_values<sum>::group == scan_threads);
  const int lookers       = tile == 0 ? 0 : ((tile - 1) % scan_threads) + 1;
  const int looking_warps = ceil_div(lookers, warp_lanes);
  const bool opens_group  = lookers == scan_threads;
  const auto publish      = [&](const sum& value) {
    if (job.may_overwrite_other_tiles)
    {
      fence();
    }
    published.publish(tile, value);
  };
  if (lane == warp_lanes - 1)
  {
    shared.earlier[looking_warps + warp] = through_lane;
  }
  __syncthreads();
  if (publishes && !opens_group)
  {
    publish(one_launch::fold<scan_warps>(job, shared.earlier + looking_warps, scan_warps));
  }
  __syncwarp();

  if (warp < looking_warps)
  {
    one_launch::await_earlier_tiles(published, job, tile - lookers, lookers, shared.earlier[warp]);
  }
  __syncthreads();
  if (thread == 0 && tile != 0)
  {
    published.report_read(tile - 1);
  }
  after_waiting();
  if (!IsInner && first >= count)
  {
    return;
  }

  sum prefix = one_launch::fold<2 * scan_warps>(job, shared.earlier, looking_warps + warp);
  if (publishes && opens_group)
  {
    publish(job.combine(prefix, through_lane));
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

// Calls `after_tile(tile)` in all threads. Unless it `draws`, there is a block for each tile, and this counts on blocks
// starting in order, as stock's scan does. Otherwise they draw tickets, so that none waits for a block that has yet to
// start.
template <int MostRows, bool IsExact, class Job, class AfterTile>
_CCCL_DEVICE _CCCL_FORCEINLINE void scan_tiles(scratch_layout* scratch, Job& job, bool draws, int rows, int tiles,
                                               int count, AfterTile after_tile)
{
  __shared__ Uninitialized<scan_memory<typename Job::sum, MostRows>> storage;
  const tile_values<typename Job::sum> published{scratch, tiles};
  unsigned ticket = 0; // The first thread's.
  const auto draw = [&] { ticket = draws && threadIdx.x == 0 ? atomicAdd(&scratch->tickets, 1U) : 0; };
  draw();
  do
  {
    int tile = static_cast<int>(blockIdx.x);
    if (draws)
    {
      __shared__ int drawn;
      if (threadIdx.x == 0)
      {
        drawn = static_cast<int>(ticket);
      }
      __syncthreads();
      tile = drawn;
    }
    if (tile >= tiles)
    {
      return;
    }
    if (!IsExact && rows == MostRows && tile != 0 && tile + 1 != tiles)
    {
      one_launch::scan_tile<MostRows, !IsExact>(storage.Alias(), published, job, tile, MostRows, count, draw);
    }
    else
    {
      one_launch::scan_tile<MostRows, false>(storage.Alias(), published, job, tile, rows, count, draw);
    }
    after_tile(tile);
  } while (draws);
}

// `exact_rows` spares an exact size the division.
template <class Job, class Size>
_CCCL_VISIBILITY_HIDDEN __global__
__launch_bounds__(scan_threads, least_resident_blocks<Job, Size>) void scan_kernel(scratch_halves scratch, Job job,
                                                                                   Size size, int exact_rows)
{
  constexpr int most_rows = scan_tiling<Job, Size>::most_rows;
  wait_for_previous_kernel();
  const int count      = size.get();
  const int rows       = Size::is_exact ? exact_rows : scan_rows<Job, Size>(count);
  const int tile_items = rows * scan_threads;
  const int tiles =
    Size::is_exact ? static_cast<int>(gridDim.x) / (Job::has_second_step ? 2 : 1) : ceil_div(count, tile_items);
  const bool draws = !Size::is_exact && tiles > static_cast<int>(gridDim.x);
  one_launch::scan_tiles<most_rows, Size::is_exact>(scratch.zeroed, job, draws, rows, tiles, count, [&](int /*tile*/) {
    if constexpr (Job::has_second_step)
    {
      report_progress(*scratch.zeroed);
    }
  });
  if constexpr (Job::has_second_step)
  {
    static_assert(Size::is_exact, "A second step has blocks of its own, which start after those that they wait for.");
    if (const int tile = static_cast<int>(blockIdx.x) - tiles; tile >= 0)
    {
      while (threadIdx.x == 0 && load_acquire(&scratch.zeroed->progress) != static_cast<unsigned>(tiles))
      {
      }
      __syncthreads();
      job.template second_step<most_rows>((tile * tile_items) + static_cast<int>(threadIdx.x), scan_threads,
                                          lesser(count, (tile + 1) * tile_items), count);
    }
  }
  scratch.zero_for_next_kernel();
}

// Up to about where stock's kernels win, which is soonest for the algorithms by key and for wide items.
template <class Job>
[[nodiscard]] bool scan_covers(int count)
{
  constexpr bool is_light               = sizeof(typename Job::item) <= (sizeof(typename Job::sum) <= 4 ? 24 : 8);
  constexpr int for_each_multiprocessor = is_light ? (Job::has_second_step ? 4 : 10) : 2;
  const int tiles                       = ceil_div(count, scan_threads * scan_rows<Job, host_size>(count));
  return tiles <= scan_usual_tiles || tiles <= for_each_multiprocessor * multiprocessors();
}

template <class Launcher, class Job, class Size>
[[nodiscard]] auto scan(Launcher& on, const Job& job, const Size& size)
{
  const int rows = scan_rows<Job, Size>(size.bound());
  const int tiles =
    Size::is_exact ? ceil_div(size.bound(), scan_threads * rows) : scan_tiling<Job, Size>::most_tiles(size.bound());
  const int blocks =
    Size::is_exact ? tiles * (Job::has_second_step ? 2 : 1) : blocks_for(tiles, scan_blocks_per_multiprocessor);
  const int words = blocks > 1 ? tile_values<typename Job::sum>::words_for(tiles) : 0;
  return on.launch(scan_kernel<Job, Size>, {blocks, scan_threads, words, Job::has_no_read_only_loads}, job, size, rows);
}

} // namespace detail::one_launch
CUB_NAMESPACE_END
// NOLINTEND(modernize-avoid-c-arrays)
