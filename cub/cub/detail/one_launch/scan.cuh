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
//   has_second_step             whether `second_step` follows, for all items, once every `store` is done

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/scan_tile.cuh>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

inline constexpr int scan_usual_tiles               = 128;
inline constexpr int scan_blocks_per_multiprocessor = 4;

template <class Job>
inline constexpr int scan_row_bytes = sizeof(typename Job::item) + sizeof(typename Job::sum);

// A warp loads and stores in rows of 32 neighbouring items, which coalesce. More of them serve large sizes, and compile
// slowly.
template <class Job, class Size>
using scan_tiling =
  tiling<scan_threads,
         odd_up_to(Size::is_exact ? lesser(224 / scan_row_bytes<Job>, 9) : lesser(288 / scan_row_bytes<Job>, 15)),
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
  !Size::is_exact && scan_row_bytes<Job> <= 48 ? scan_blocks_per_multiprocessor : 0;

// Calls `after_tile(tile)` in all threads. Unless it `draws`, there is a block for each tile, and this counts on blocks
// starting in order, as stock's scan does. Otherwise they draw tickets, so that none waits for a block that has yet to
// start.
template <int MostRows, bool IsExact, class Job, class AfterTile>
_CCCL_DEVICE _CCCL_FORCEINLINE void scan_tiles(scratch_layout* scratch, Job& job, bool draws, int rows, int tiles,
                                               int count, AfterTile after_tile)
{
  static_assert(sizeof(scan_memory<typename Job::sum, MostRows>) < std::size_t{48} * 1024,
                "The scanned type is too large, or too strictly aligned.");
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
  const int count         = size.get();
  const int rows          = Size::is_exact ? exact_rows : scan_rows<Job, Size>(count);
  const int tile_items    = rows * scan_threads;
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

// Up to about where stock's kernels win, which is soonest for the algorithms by key and for wide items. A job that
// `Overwrites` its input pays for a fence in each tile.
template <class Job, bool Overwrites = false>
[[nodiscard]] bool scan_covers(int count)
{
  constexpr int for_each_multiprocessor = [] {
    if (sizeof(typename Job::item) > (sizeof(typename Job::sum) <= 4 ? 24 : 8))
    {
      return 2;
    }
    if (Job::has_second_step || Overwrites)
    {
      return 4;
    }
    return Job::has_total ? 14 : 48;
  }();
  const int tiles = ceil_div(count, scan_threads * scan_rows<Job, host_size>(count));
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
  return on.launch(scan_kernel<Job, Size>, {blocks, scan_threads, words}, job, size, rows);
}

} // namespace detail::one_launch
CUB_NAMESPACE_END
