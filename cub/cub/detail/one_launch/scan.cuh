// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A scan in one launch, of which selections and the algorithms by key are special cases.
//
// A *job* says what is scanned, and what becomes of it. It is called only for items that exist, once for each.
//
//   item, sum                                 what a thread keeps of an index, and what is scanned
//   load(index, count, item)                  reads all that the job needs, before the tile writes anything
//   term(index, count, item, sum)             sets the item's share of the scan
//   combine(earlier, later)                   associative
//   store(index, count, item, before, sum)    gets the scan up to and through the item. The first has no `before`
//   writes_over_other_tiles                   whether `store` may overwrite what an earlier tile loads
//   has_second_step                           whether `second_step` follows, for all items, once every `store` is done

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/between_blocks.cuh>
#include <cub/util_ptx.cuh>
#include <cub/util_type.cuh>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

inline constexpr int scan_threads = 512;
inline constexpr int scan_warps   = scan_threads / warp_lanes;

// Past this, stock's kernels are faster.
inline constexpr int scan_tiles_per_multiprocessor = 4;

// A warp takes this many rows of 32 neighbouring items, so that its loads and stores coalesce with no exchange.
template <class Job>
inline constexpr int scan_rows = clamped(128 / (sizeof(typename Job::item) + sizeof(typename Job::sum)), 1, 4);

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

// Gives the first `count` of `sums` combined, to all lanes of the warp. Meaningless if there are none.
template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE typename Job::sum fold_in_warp(Job& job, const typename Job::sum* sums, int count)
{
  const int lane        = static_cast<int>(threadIdx.x) % warp_lanes;
  typename Job::sum own = sums[lane < count ? lane : 0];
  one_launch::scan_warp(job, own, count);
  return ShuffleIndex<warp_lanes>(own, (count + warp_lanes - 1) % warp_lanes, all_lanes);
}

template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE void scan_tile(scratch_layout* scratch, Job& job, int tile, int count)
{
  using sum          = typename Job::sum;
  constexpr int rows = scan_rows<Job>;
  const int thread   = static_cast<int>(threadIdx.x);
  const int warp     = thread / warp_lanes;
  const int lane     = thread % warp_lanes;
  const int first    = ((tile * scan_warps) + warp) * rows * warp_lanes; // The warp's.
  const auto index   = [&](int row) { return first + (row * warp_lanes) + lane; };

  typename Job::item items[rows];
  sum sums[rows];
#pragma unroll
  for (int row = 0; row < rows; ++row)
  {
    if (index(row) < count)
    {
      job.load(index(row), count, items[row]);
    }
  }
#pragma unroll
  for (int row = 0; row < rows; ++row)
  {
    if (index(row) < count)
    {
      job.term(index(row), count, items[row], sums[row]);
    }
    one_launch::scan_warp(job, sums[row], count - first - (row * warp_lanes));
  }
#pragma unroll
  for (int row = 1; row < rows; ++row)
  {
    sum above = ShuffleIndex<warp_lanes>(sums[row - 1], warp_lanes - 1, all_lanes);
    if (index(row) < count)
    {
      sums[row] = job.combine(above, sums[row]);
    }
  }

  // The sums of the earlier tiles, by warps of 32, and then those of this tile's warps. Nobody needs that of a warp or
  // a tile that is not full, since nothing follows it.
  __shared__ Uninitialized<sum[2 * scan_warps]> shared;
  sum* const earlier_sums = shared.Alias();
  const int looking_warps = divide_up(tile, warp_lanes);
  if (lane == warp_lanes - 1)
  {
    earlier_sums[looking_warps + warp] = sums[rows - 1];
  }
  __syncthreads();
  if (warp == scan_warps - 1 && first + (rows * warp_lanes) < count)
  {
    const sum whole = one_launch::fold_in_warp(job, earlier_sums + looking_warps, scan_warps);
    if (lane == 0)
    {
      if constexpr (Job::writes_over_other_tiles)
      {
        release_fence();
      }
      tile_values<sum>::publish(*scratch, tile, whole);
    }
    __syncwarp();
  }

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
      earlier_sums[warp] = seen;
    }
  }
  __syncthreads();
  if (first >= count)
  {
    return;
  }

  sum prefix = one_launch::fold_in_warp(job, earlier_sums, looking_warps + warp);
  sum above  = prefix;
#pragma unroll
  for (int row = 0; row < rows; ++row)
  {
    if (first != 0 && index(row) < count)
    {
      sums[row] = job.combine(prefix, sums[row]);
    }
    sum before = ShuffleUp<warp_lanes>(sums[row], 1, 0, all_lanes);
    if (lane == 0)
    {
      before = above;
    }
    above = ShuffleIndex<warp_lanes>(sums[row], warp_lanes - 1, all_lanes);
    if (index(row) < count)
    {
      job.store(index(row), count, items[row], before, sums[row]);
    }
  }
}

// A second step has blocks of its own, which start after those that they wait for.
template <class Job, class Size>
_CCCL_VISIBILITY_HIDDEN __global__ __launch_bounds__(scan_threads) void scan_kernel(scratch_halves scratch, Job job,
                                                                                    Size size)
{
  constexpr int tile_items = scan_threads * scan_rows<Job>;
  scratch.zero_for_next_kernel();
  const int count = size.get();
  const int tiles = divide_up(count, tile_items);
  const int block = static_cast<int>(blockIdx.x);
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
