// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Lets each input yield any number of outputs, in one launch.
//
// A scan of the numbers gives each input its place, and the threads of a tile share its outputs evenly. A tile that has
// more than a chunk of them hands the rest on, for all blocks to write once the scan has ended.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/each.cuh>
#include <cub/detail/one_launch/operands.cuh>
#include <cub/detail/one_launch/scan.cuh>

#include <cstddef>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

inline constexpr int expand_chunk = 8192;

struct handed_chunk
{
  int tile;
  int first; // Of the outputs.
};

// `count_of(input)` is the number of an input's outputs, and `make(input, k)` is one of them.
template <class In, class CountOf, class Make, class Out, class Total>
struct expansion
{
  using item = long long;
  using sum  = long long;

  static constexpr bool has_total                 = true;
  static constexpr bool may_overwrite_other_tiles = false;

  In in;
  CountOf count_of;
  Make make;
  bounded<Out> out;
  Total total;

  // In temporary storage.
  int* handed_starts   = nullptr; // A copy of `starts` for each tile that hands chunks on.
  handed_chunk* chunks = nullptr;

  // In shared memory: where the outputs of each of the tile's inputs begin, and where the last end. None is past the
  // bound.
  int* starts    = nullptr;
  int tile_items = 0;

  _CCCL_DEVICE void load(int index, int /*count*/, item& loaded)
  {
    constexpr unsigned long long most = 1ULL << 32U; // So that no sum overflows.
    it_value_t<In> input              = in[index];
    const auto yield                  = +count_of(input); // It may be a proxy.
    loaded = yield > decltype(yield){} ? static_cast<item>(lesser(static_cast<unsigned long long>(yield), most)) : 0;
  }

  _CCCL_DEVICE static sum term(int /*index*/, int /*count*/, item& loaded)
  {
    return loaded;
  }

  _CCCL_DEVICE static sum combine(sum earlier, sum later)
  {
    return earlier + later;
  }

  template <class Before, class Through>
  _CCCL_DEVICE void store(int index, int /*count*/, item& loaded, Before /*before*/, Through through)
  {
    const sum end     = through();
    const int in_tile = index % tile_items;
    if (in_tile == 0)
    {
      starts[0] = static_cast<int>(lesser<sum>(end - loaded, out.bound));
    }
    starts[in_tile + 1] = static_cast<int>(lesser<sum>(end, out.bound));
  }

  _CCCL_DEVICE void finish(int count, sum needed)
  {
    total(static_cast<unsigned long long>(needed), count);
  }

  [[nodiscard]] _CCCL_DEVICE int items_in(int tile, int count) const
  {
    return lesser(tile_items, count - (tile * tile_items));
  }

  // All threads call it, with the tile's `starts`.
  _CCCL_DEVICE _CCCL_FORCEINLINE void write_chunk(handed_chunk chunk, int count)
  {
    const int items      = items_in(chunk.tile, count);
    const int end        = lesser(chunk.first + expand_chunk, starts[items]);
    const auto output_at = [&](int place) {
      int source = 0;
      for (int left = items; left > 1; left -= left / 2)
      {
        source += starts[source + (left / 2)] <= place ? left / 2 : 0;
      }
      it_value_t<In> input = in[(chunk.tile * tile_items) + source];
      return make(input, place - starts[source]);
    };
    const auto write = [&](int place, auto& made) { one_launch::put(out.first, place, made); };
    static_assert(each_threads == scan_threads);
    constexpr int rows = 4;
    for (int place = chunk.first + static_cast<int>(threadIdx.x); place < end; place += rows * scan_threads)
    {
      one_launch::make_and_put<rows, false>(place, end, output_at, write);
    }
  }
};

// In the scratch's `progress`, beside the number of tiles that have handed on all they will.
inline constexpr unsigned has_handed_on = 1U << 31U;

// All threads call it, once the tile's `starts` are in shared memory.
template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE void hand_on_chunks(scratch_layout& scratch, Job& job, int tile, int count)
{
  const int items  = job.items_in(tile, count);
  const int thread = static_cast<int>(threadIdx.x);
  if (const int more = ceil_div(job.starts[items] - job.starts[0], expand_chunk) - 1; more > 0)
  {
    __shared__ unsigned first_place;
    if (thread == 0)
    {
      first_place = atomicAdd(&scratch.handed, static_cast<unsigned>(more));
      atomicOr(&scratch.progress, has_handed_on);
    }
    for (int index = thread; index <= items; index += scan_threads)
    {
      job.handed_starts[(tile * (job.tile_items + 1)) + index] = job.starts[index];
    }
    __syncthreads();
    for (int chunk = thread; chunk < more; chunk += scan_threads)
    {
      job.chunks[first_place + chunk] = {tile, job.starts[0] + ((chunk + 1) * expand_chunk)};
    }
    report_progress(scratch);
  }
  else if (thread == 0)
  {
    atomicAdd(&scratch.progress, 1U);
  }
}

// For one of so many helpers. Every tile's block must have started, or the wait may keep it from starting.
template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE void write_handed_chunks(scratch_layout& scratch, Job& job, int tiles, int count,
                                                        unsigned helper, unsigned helpers)
{
  __shared__ unsigned handed;
  if (threadIdx.x == 0)
  {
    unsigned progress = 0;
    while (progress % has_handed_on != static_cast<unsigned>(tiles))
    {
      progress = load_relaxed(&scratch.progress);
    }
    if (progress >= has_handed_on)
    {
      fence();
    }
    handed = progress >= has_handed_on ? load_relaxed(&scratch.handed) : 0;
  }
  __syncthreads();
  for (unsigned next = helper; next < handed; next += helpers)
  {
    const handed_chunk chunk = job.chunks[next];
    for (int index = static_cast<int>(threadIdx.x); index <= job.items_in(chunk.tile, count); index += scan_threads)
    {
      job.starts[index] = job.handed_starts[(chunk.tile * (job.tile_items + 1)) + index];
    }
    __syncthreads();
    job.write_chunk(chunk, count);
    __syncthreads();
  }
}

using expand_tiling = tiling<scan_threads, 7, scan_usual_tiles>;

// The helpers are blocks after those of the tiles, of which there are at least `spare_blocks`. If the tiles need those
// too, blocks draw tickets, and each helps once the last has been drawn.
template <class Job, class Size>
_CCCL_VISIBILITY_HIDDEN __global__
__launch_bounds__(scan_threads, scan_blocks_per_multiprocessor) void expand_kernel(scratch_halves scratch, Job given,
                                                                                   Size size, int spare_blocks)
{
  __shared__ int starts[(expand_tiling::most_rows * scan_threads) + 1]; // NOLINT(modernize-avoid-c-arrays)
  // A copy, since Clang takes any pointer in a kernel's parameter for a global one, whatever is stored there.
  Job job         = given;
  const int count = size.get();
  const int rows  = expand_tiling::rows(count) | 1;
  job.starts      = starts;
  job.tile_items  = rows * scan_threads;
  const int tiles = ceil_div(count, job.tile_items);
  scratch.zero_for_next_kernel();
  const bool draws = tiles + spare_blocks > static_cast<int>(gridDim.x);
  one_launch::scan_tiles<expand_tiling::most_rows, false>(
    scratch.zeroed, job, draws, rows, tiles, count, [&](int tile) {
      __syncthreads();
      one_launch::hand_on_chunks(*scratch.zeroed, job, tile, count);
      job.write_chunk({tile, starts[0]}, count);
    });
  // Each that waits slows a small call a little.
  const unsigned helpers =
    draws ? gridDim.x : static_cast<unsigned>(lesser(spare_blocks, larger(tiles, scan_usual_tiles)));
  if (const unsigned helper = blockIdx.x - (draws ? 0U : static_cast<unsigned>(tiles)); helper < helpers)
  {
    one_launch::write_handed_chunks(*scratch.zeroed, job, tiles, count, helper, helpers);
  }
}

// The temporary storage of one expansion.
class expand_plan
{
public:
  expand_plan(int input_bound, int output_bound)
      : tiles_(expand_tiling::most_tiles(input_bound))
      , chunks_(output_bound / expand_chunk)
      , start_bytes_(chunks_ != 0 ? padded_bytes<int>(input_bound + tiles_) : 0)
  {}

  [[nodiscard]] std::size_t bytes() const
  {
    return start_bytes_ + padded_bytes<handed_chunk>(chunks_);
  }

  // `storage` is aligned to 256 bytes.
  template <class Launcher, class Job, class Size>
  [[nodiscard]] auto expand(Launcher& on, void* storage, Job job, const Size& size) const
  {
    job.handed_starts = static_cast<int*>(storage);
    job.chunks        = reinterpret_cast<handed_chunk*>(static_cast<char*>(storage) + start_bytes_);
    const int blocks  = blocks_for(tiles_ + chunks_, scan_blocks_per_multiprocessor);
    return on.launch(expand_kernel<Job, Size>, {blocks, scan_threads, tile_values<long long>::words_for(tiles_)}, job,
                     size, lesser(chunks_, blocks / 2));
  }

private:
  int tiles_;
  int chunks_;
  std::size_t start_bytes_;
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
