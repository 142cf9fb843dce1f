// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A scan in one launch, of which selections and the algorithms by key are special cases.
//
// A *job* says what is scanned, and what becomes of it. It is called only for items that exist, once for each.
//
//   item, sum                                 what a thread keeps of an index, and what is scanned
//   load(index, count, item)                  reads all that the job needs, before the tile writes anything
//   term(index, count, item)                  the item's share of the scan
//   combine(earlier, later)                   associative
//   store(index, count, item, before, through)  may call these for the scan without and with the item, but not
//                                             `before` at index 0
//   may_overwrite_other_tiles                 whether `store` may overwrite what an earlier tile loads
//   has_second_step                           whether `second_step` follows, for all items, once every `store` is done

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/between_blocks.cuh>
#include <cub/util_ptx.cuh>
#include <cub/util_type.cuh>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

inline constexpr int scan_threads = 256;
inline constexpr int scan_warps   = scan_threads / warp_lanes;

// Past this, stock's kernels are faster.
inline constexpr int scan_tiles_per_multiprocessor = 4;

// Of each thread. It loads and stores in rows of 32 neighbouring items, which coalesce.
template <class Job>
inline constexpr int scan_rows = clamped(256 / (sizeof(typename Job::item) + sizeof(typename Job::sum)), 1, 8);

// Inclusive, over the first `lanes`. Unlike cub::WarpScan, it never shows the job what the other lanes hold.
template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE void scan_warp(Job& job, typename Job::sum& own, int lanes)
{
  const int lane = static_cast<int>(threadIdx.x) % warp_lanes;
#pragma unroll
  for (int distance = 1; distance < warp_lanes; distance *= 2)
  {
    typename Job::sum earlier = ShuffleUp<warp_lanes>(own, distance, 0, all_lanes);
    if (lane >= distance && lane < lanes)
    {
      own = job.combine(earlier, own);
    }
  }
}

// Scans the first `count` of a warp's sums in place. Each lane takes neighbours, which needs the fewest shuffles.
template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE void scan_in_shared(Job& job, typename Job::sum* sums, int count)
{
  using sum          = typename Job::sum;
  constexpr int rows = scan_rows<Job>;
  const int first    = static_cast<int>(threadIdx.x) % warp_lanes * rows;
  sum own[rows];
#pragma unroll
  for (int step = 0; step < rows; ++step)
  {
    own[step] = sums[first + step];
    if (step != 0 && first + step < count)
    {
      own[step] = job.combine(own[step - 1], own[step]);
    }
  }
  sum through = own[rows - 1];
  one_launch::scan_warp(job, through, count / rows);
  sum before = ShuffleUp<warp_lanes>(through, 1, 0, all_lanes);
#pragma unroll
  for (int step = 0; step < rows; ++step)
  {
    if (first != 0 && first + step < count)
    {
      own[step] = job.combine(before, own[step]);
    }
    sums[first + step] = own[step];
  }
}

// The first `count` of `sums`, combined. Meaningless if there are none.
template <int Most, class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE typename Job::sum fold(Job& job, const typename Job::sum* sums, int count)
{
  typename Job::sum total = sums[0];
#pragma unroll(sizeof(total) <= 16 ? Most : 1)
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

template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE void scan_tile(scratch_layout* scratch, Job& job, int tile, int count)
{
  using sum                = typename Job::sum;
  constexpr int rows       = scan_rows<Job>;
  constexpr int warp_items = rows * warp_lanes;
  const int thread         = static_cast<int>(threadIdx.x);
  const int warp           = thread / warp_lanes;
  const int lane           = thread % warp_lanes;
  const int first          = ((tile * scan_warps) + warp) * warp_items; // The warp's.

  struct alignas(alignof(sum) > 16 ? alignof(sum) : 16) shared_memory
  {
    sum in_warp[scan_warps][warp_items];
    // Those of the earlier tiles, by warps of 32, and then those of this tile's warps. Nobody needs that of a warp or a
    // tile that is not full, since nothing follows it.
    sum earlier[2 * scan_warps];
  };
  __shared__ Uninitialized<shared_memory> storage;
  shared_memory& shared = storage.Alias();
  sum* const sums       = shared.in_warp[warp];

  typename Job::item items[rows];
#pragma unroll
  for (int row = 0; row < rows; ++row)
  {
    if (const int index = first + (row * warp_lanes) + lane; index < count)
    {
      job.load(index, count, items[row]);
    }
  }
#pragma unroll
  for (int row = 0; row < rows; ++row)
  {
    if (const int index = first + (row * warp_lanes) + lane; index < count)
    {
      sums[index - first] = job.term(index, count, items[row]);
    }
  }
  __syncwarp();
  one_launch::scan_in_shared(job, sums, count - first);

  const int looking_warps = divide_up(tile, warp_lanes);
  if (lane == warp_lanes - 1)
  {
    shared.earlier[looking_warps + warp] = sums[warp_items - 1];
  }
  __syncthreads();
  if (thread == scan_threads - 1 && first + warp_items < count)
  {
    const sum whole = one_launch::fold<scan_warps>(job, shared.earlier + looking_warps, scan_warps);
    if (job.may_overwrite_other_tiles)
    {
      release_fence();
    }
    tile_values<sum>::publish(*scratch, tile, whole);
  }
  __syncwarp();

  // There are so few tiles that a thread can wait for each, so no tile waits for another's wait. Like stock's scan,
  // this counts on blocks starting in order.
  if (warp < looking_warps)
  {
    sum seen;
    if (thread < tile)
    {
      tile_values<sum>::await(*scratch, thread, seen);
    }
    one_launch::scan_warp(job, seen, tile - (warp * warp_lanes));
    if (thread == tile - 1 || (thread < tile && lane == warp_lanes - 1))
    {
      shared.earlier[warp] = seen;
    }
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
#pragma unroll
  for (int row = 0; row < rows; ++row)
  {
    if (const int in_warp = (row * warp_lanes) + lane; first + in_warp < count)
    {
      job.store(
        first + in_warp, count, items[row], [&] { return in_warp != 0 ? scanned_to(in_warp - 1) : prefix; },
        [&] { return scanned_to(in_warp); });
    }
  }
}

// A second step has blocks of its own, which start after those that they wait for.
template <class Job, class Size>
_CCCL_VISIBILITY_HIDDEN __global__ __launch_bounds__(scan_threads) void scan_kernel(scratch_halves scratch, Job job,
                                                                                    Size size)
{
  constexpr int tile_items = scan_threads * scan_rows<Job>;
  const int count          = size.get();
  const int tiles          = divide_up(count, tile_items);
  const int block          = static_cast<int>(blockIdx.x);
  if (block < tiles)
  {
    one_launch::scan_tile(scratch.zeroed, job, block, count);
    if constexpr (Job::has_second_step)
    {
      report_progress(*scratch.zeroed);
    }
  }
  else if constexpr (Job::has_second_step)
  {
    while (threadIdx.x == 0 && load_acquire(&scratch.zeroed->progress) != static_cast<unsigned>(tiles))
    {
    }
    __syncthreads();
    job.template second_step<scan_rows<Job>>(((block - tiles) * tile_items) + static_cast<int>(threadIdx.x),
                                             scan_threads, count);
  }
  scratch.zero_for_next_kernel();
}

template <class Job>
[[nodiscard]] bool scan_covers(int bound)
{
  const int tiles = divide_up(bound, scan_threads * scan_rows<Job>);
  return tiles == 1
         || (tiles <= scan_threads && tiles <= tile_values<typename Job::sum>::most_tiles
             && tiles <= scan_tiles_per_multiprocessor * launcher::multiprocessors());
}

// If false, nothing has been done.
template <class Job, class Size>
[[nodiscard]] bool scan(launcher& on, const Job& job, const Size& size)
{
  const int blocks = divide_up(size.bound(), scan_threads * scan_rows<Job>) * (Job::has_second_step ? 2 : 1);
  return one_launch::scan_covers<Job>(size.bound())
         && on.launch(scan_kernel<Job, Size>, {blocks, scan_threads}, job, size);
}

} // namespace detail::one_launch
CUB_NAMESPACE_END
