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

// Tiles grow rather than pass this number. Smaller ones are scanned sooner, but each must hear from all before it.
inline constexpr int scan_usual_tiles = 128;

// A warp loads and stores in rows of 32 neighbouring items, which coalesce. Their number is odd, so that lanes that
// take as many neighbours from shared memory meet in no bank.
template <class Job>
inline constexpr int most_scan_rows =
  (clamped(224 / (sizeof(typename Job::item) + sizeof(typename Job::sum)), 1, 9) - 1) | 1;

template <class Job>
[[nodiscard]] constexpr int scan_rows(int bound)
{
  const int tiles = bound <= most_scan_rows<Job> * scan_threads ? 1 : scan_usual_tiles;
  return clamped(divide_up(bound, tiles * scan_threads) | 1, 1, most_scan_rows<Job>);
}

// Unrolled, so that a thread's items stay in registers.
template <class Job, class Visit>
_CCCL_DEVICE _CCCL_FORCEINLINE void for_each_row(int rows, Visit visit)
{
#pragma unroll
  for (int row = 0; row < most_scan_rows<Job>; row += 2)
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
template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE typename Job::sum scan_in_shared(Job& job, typename Job::sum* sums, int rows, int count)
{
  using sum       = typename Job::sum;
  const int first = static_cast<int>(threadIdx.x) % warp_lanes * rows;
  sum own[most_scan_rows<Job>];
  sum through;
  for_each_row<Job>(rows, [&](int step) {
    own[step] = sums[first + step];
    if (step != 0 && first + step < count)
    {
      own[step] = job.combine(through, own[step]);
    }
    through = own[step];
  });
  one_launch::scan_warp(job, through, first + rows <= count);
  sum before = ShuffleUp<warp_lanes>(through, 1, 0, all_lanes);
  for_each_row<Job>(rows, [&](int step) {
    sums[first + step] = first != 0 && first + step < count ? job.combine(before, own[step]) : own[step];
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

// The threads that wait for the earlier tiles: one for each, or else for each two.
[[nodiscard]] _CCCL_DEVICE inline int lookers_of(int tile)
{
  return tile > scan_threads ? divide_up(tile, 2) : tile;
}

// A warp combines its part of the earlier tiles' sums. There are so few tiles that each can wait for all before it, so
// none waits for another's wait. Like stock's scan, this counts on blocks starting in order.
template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE void await_earlier_tiles(scratch_layout& scratch, Job& job, int tile,
                                                        typename Job::sum& combined)
{
  using sum         = typename Job::sum;
  const int thread  = static_cast<int>(threadIdx.x);
  const int lookers = lookers_of(tile);
  sum seen;
  if (thread < lookers)
  {
    const int own = lookers == tile ? thread : 2 * thread;
    tile_values<sum>::await(scratch, own, seen);
    if (lookers != tile && own + 1 < tile)
    {
      sum next;
      tile_values<sum>::await(scratch, own + 1, next);
      seen = job.combine(seen, next);
    }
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

template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE void scan_tile(scratch_layout* scratch, Job& job, int tile, int rows, int count)
{
  using sum            = typename Job::sum;
  const int warp_items = rows * warp_lanes;
  const int thread     = static_cast<int>(threadIdx.x);
  const int warp       = thread / warp_lanes;
  const int lane       = thread % warp_lanes;
  const int first      = ((tile * scan_warps) + warp) * warp_items; // The warp's.

  struct shared_memory
  {
    sum in_warp[scan_warps][most_scan_rows<Job> * warp_lanes];
    // Those of the earlier tiles, by the warps that waited for them, and then those of this tile's warps. Nobody needs
    // that of a warp or a tile that is not full, since nothing follows it.
    sum earlier[2 * scan_warps];
  };
  __shared__ Uninitialized<shared_memory> storage;
  shared_memory& shared = storage.Alias();
  sum* const sums       = shared.in_warp[warp];

  typename Job::item items[most_scan_rows<Job>];
  for_each_row<Job>(rows, [&](int row) {
    if (const int index = first + (row * warp_lanes) + lane; index < count)
    {
      job.load(index, count, items[row]);
    }
  });
  for_each_row<Job>(rows, [&](int row) {
    if (const int index = first + (row * warp_lanes) + lane; index < count)
    {
      sums[index - first] = job.term(index, count, items[row]);
    }
  });
  __syncwarp();
  const sum through_lane = one_launch::scan_in_shared(job, sums, rows, count - first);

  const int looking_warps = divide_up(lookers_of(tile), warp_lanes);
  if (lane == warp_lanes - 1)
  {
    shared.earlier[looking_warps + warp] = through_lane;
  }
  __syncthreads();
  if (thread == scan_threads - 1 && first + warp_items < count)
  {
    const sum whole = one_launch::fold<scan_warps>(job, shared.earlier + looking_warps, scan_warps);
    if (job.may_overwrite_other_tiles)
    {
      fence();
    }
    tile_values<sum>::publish(*scratch, tile, whole);
  }
  __syncwarp();

  if (warp < looking_warps)
  {
    one_launch::await_earlier_tiles(*scratch, job, tile, shared.earlier[warp]);
  }
  __syncthreads();
  if (first >= count)
  {
    return;
  }

  sum prefix            = one_launch::fold<2 * scan_warps>(job, shared.earlier, looking_warps + warp);
  const auto scanned_to = [&](int in_warp) {
    sum own = sums[in_warp];
    return first != 0 ? job.combine(prefix, own) : own;
  };
  for_each_row<Job>(rows, [&](int row) {
    if (const int in_warp = (row * warp_lanes) + lane; first + in_warp < count)
    {
      job.store(
        first + in_warp, count, items[row], [&] { return in_warp != 0 ? scanned_to(in_warp - 1) : prefix; },
        [&] { return scanned_to(in_warp); });
    }
  });
}

// A second step has blocks of its own, which start after those that they wait for.
template <class Job, class Size>
_CCCL_VISIBILITY_HIDDEN __global__ __launch_bounds__(scan_threads) void scan_kernel(scratch_halves scratch, Job job,
                                                                                    Size size, int rows)
{
  wait_for_previous_kernel();
  const int count      = size.get();
  const int tile_items = rows * scan_threads;
  const int block      = static_cast<int>(blockIdx.x);
  if (block * tile_items < count)
  {
    one_launch::scan_tile(scratch.zeroed, job, block, rows, count);
    if constexpr (Job::has_second_step)
    {
      report_progress(*scratch.zeroed);
    }
  }
  else if constexpr (Job::has_second_step)
  {
    const int tiles = divide_up(count, tile_items);
    while (threadIdx.x == 0 && load_acquire(&scratch.zeroed->progress) != static_cast<unsigned>(tiles))
    {
    }
    __syncthreads();
    const int first = ((block - tiles) * tile_items) + static_cast<int>(threadIdx.x);
    job.template second_step<most_scan_rows<Job>>(first, scan_threads,
                                                  clamped(count, 0, (block - tiles + 1) * tile_items), count);
  }
  scratch.zero_for_next_kernel();
}

// The lead over stock's kernels shrinks with the size. These bounds stop short of where it ends.
template <class Job>
[[nodiscard]] bool scan_covers(int bound)
{
  constexpr int for_each_multiprocessor = sizeof(typename Job::item) <= 8 && sizeof(typename Job::sum) <= 4 ? 4 : 2;
  const int tiles                       = divide_up(bound, scan_threads * scan_rows<Job>(bound));
  return tiles <= scan_usual_tiles
         || (tiles <= 2 * scan_threads && tiles <= for_each_multiprocessor * launcher::multiprocessors());
}

// For a size that it covers. If false, nothing has been done.
template <class Job, class Size>
[[nodiscard]] bool scan(launcher& on, const Job& job, const Size& size)
{
  const int rows   = scan_rows<Job>(size.bound());
  const int tiles  = divide_up(size.bound(), scan_threads * rows);
  const int blocks = Job::has_second_step ? 2 * tiles : tiles;
  const int words  = blocks > 1 ? tiles * tile_values<typename Job::sum>::words : 0;
  return on.launch(scan_kernel<Job, Size>, {blocks, scan_threads, words, Job::has_no_read_only_loads}, job, size, rows);
}

} // namespace detail::one_launch
CUB_NAMESPACE_END
// NOLINTEND(modernize-avoid-c-arrays)
