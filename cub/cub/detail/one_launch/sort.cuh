// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A stable radix sort in one launch.
//
// Its first step counts all digits. A step follows for each digit in which keys differ, and a copy if their number is
// odd. Blocks draw tickets, each for one tile of one step, and wait only for lower tickets, whose holders are running.
// So any number of resident blocks gets it done, which a barrier across the grid could not promise.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/sort_tile.cuh>

#include <cstddef>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

// The lead over stock's kernels shrinks with the size. This bound stops short of where it ends.
inline constexpr int sort_tiles_per_multiprocessor = 2;

// Tiles grow rather than pass this number. Smaller ones are sorted sooner, but each must hear from all before it.
inline constexpr int sort_usual_tiles = 64;

template <class Job>
[[nodiscard]] _CCCL_HOST_DEVICE constexpr int sort_rows(int count)
{
  return clamped(divide_up(count, sort_usual_tiles * sort_threads), 1, Job::most_rows);
}

// No fewer than any size up to the bound has.
template <class Job>
[[nodiscard]] constexpr int most_sort_tiles(int bound)
{
  const int fewest = divide_up(bound, Job::most_rows * sort_threads);
  return fewest > sort_usual_tiles ? fewest : clamped(divide_up(bound, sort_threads), 1, sort_usual_tiles);
}

// Gives the passes that the sort needs, once the step may begin or is known not to exist.
_CCCL_DEVICE inline unsigned await_step(const scratch_layout& scratch, int step, int tiles, unsigned& progress)
{
  for (;; progress = load_acquire(&scratch.progress))
  {
    const unsigned passes = progress >> passes_shift;
    const int done        = static_cast<int>(progress % (1U << passes_shift));
    if (done >= step * tiles || (done >= tiles && step > (__popc(passes) + 1) / 2 * 2))
    {
      return passes;
    }
  }
}

template <class Key, class Value, class Size>
_CCCL_VISIBILITY_HIDDEN __global__
__launch_bounds__(sort_threads, 2) void sort_kernel(scratch_halves halves, sort_job<Key, Value> job, Size size)
{
  using sorter = tile_sorter<Key, Value>;
  __shared__ Uninitialized<typename sorter::shared_memory> storage;
  __shared__ int shared_ticket;
  __shared__ unsigned shared_passes;
  typename sorter::shared_memory& shared = storage.Alias();
  scratch_layout& scratch                = *halves.zeroed;

  // These two are the first thread's.
  unsigned ticket   = threadIdx.x == 0 ? atomicAdd(&scratch.tickets, 1U) : 0;
  unsigned progress = 0;
  halves.zero_for_next_kernel();
  const int count      = size.get();
  const int rows       = sort_rows<sort_job<Key, Value>>(count);
  const int tile_items = rows * sort_threads;
  const int tiles      = divide_up(count, tile_items);
  for (;;)
  {
    for (unsigned counter = threadIdx.x; counter < sort_warps * digit_pairs; counter += sort_threads)
    {
      shared.counters[counter] = 0;
    }
    if (threadIdx.x == 0)
    {
      shared_ticket = static_cast<int>(ticket);
      shared_passes = await_step(scratch, static_cast<int>(ticket) / tiles, tiles, progress);
    }
    __syncthreads();
    const int step      = shared_ticket / tiles;
    const int tile      = shared_ticket % tiles;
    unsigned passes     = shared_passes;
    const int scatters  = __popc(passes);
    const int last_step = (scatters + 1) / 2 * 2;
    if (step > last_step)
    {
      return;
    }

    const int first = tile * tile_items;
    const sorter work{shared, scratch, job, {tile, tiles, first, clamped(count - first, 0, tile_items), rows}};
    if (step == 0)
    {
      work.count_digits();
    }
    else if (step <= scatters)
    {
      for (int earlier = 1; earlier < step; ++earlier)
      {
        passes &= passes - 1;
      }
      work.scatter(__ffs(static_cast<int>(passes)) - 1, step % 2 == 0);
    }
    else
    {
      work.copy_back();
    }

    ticket = threadIdx.x == 0 ? atomicAdd(&scratch.tickets, 1U) : 0;
    if (step == 0 || step < last_step)
    {
      report_progress(scratch);
    }
    else
    {
      __syncthreads();
    }
  }
}

// The temporary storage of one sort.
template <class Key, class Value>
class sort_plan
{
  using job_type = sort_job<Key, Value>;

public:
  explicit sort_plan(int bound)
      : tiles_(most_sort_tiles<job_type>(bound))
      , key_bytes_(padded(sizeof(Key), bound))
      , value_bytes_(job_type::has_values ? padded(sizeof(Value), bound) : 0)
  {}

  [[nodiscard]] static bool covers(int bound)
  {
    const int tiles = most_sort_tiles<job_type>(bound);
    return tiles <= sort_usual_tiles || tiles <= sort_tiles_per_multiprocessor * launcher::multiprocessors();
  }

  [[nodiscard]] std::size_t bytes() const
  {
    return key_bytes_ + value_bytes_ + padded(sizeof(unsigned), job_type::passes * tiles_ * digit_pairs);
  }

  // `storage` is aligned to 256 bytes. If false, nothing has been done.
  template <class Size>
  [[nodiscard]] bool sort(launcher& on, void* storage, Key* keys, Value* values, const Size& size,
                          bool descending) const
  {
    char* const base = static_cast<char*>(storage);
    const job_type job{keys,
                       values,
                       reinterpret_cast<Key*>(base),
                       reinterpret_cast<Value*>(base + key_bytes_),
                       reinterpret_cast<unsigned*>(base + key_bytes_ + value_bytes_),
                       descending};
    const int blocks = divide_up(size.bound(), sort_rows<job_type>(size.bound()) * sort_threads);
    return on.launch(sort_kernel<Key, Value, Size>, {blocks, sort_threads, job_type::passes * digit_pairs}, job, size);
  }

private:
  static std::size_t padded(std::size_t each, int count)
  {
    return ((each * static_cast<std::size_t>(count)) + 255) / 256 * 256;
  }

  int tiles_;
  std::size_t key_bytes_;
  std::size_t value_bytes_;
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
