// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A stable radix sort in one launch.
//
// Its first step counts all digits. A step follows for each digit in which keys differ, and a copy if their number is
// odd. Each has a ticket for each tile.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/sort_tile.cuh>

#include <cstddef>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

inline constexpr int sort_blocks_per_multiprocessor = 2;

// Up to about where stock's kernels win.
inline constexpr int sort_tiles_per_multiprocessor = 7;

// Meaningful once the first step has ended.
[[nodiscard]] _CCCL_DEVICE inline int last_sort_step(unsigned progress)
{
  return round_up(__popc(progress >> passes_shift), 2);
}

template <class Sorter>
_CCCL_DEVICE _CCCL_FORCEINLINE void do_sort_step(const Sorter& work, int step, unsigned progress)
{
  unsigned passes = progress >> passes_shift;
  if (step == 0)
  {
    work.count_digits();
  }
  else if (step <= __popc(passes))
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
}

template <class Job, class Size>
_CCCL_VISIBILITY_HIDDEN __global__
__launch_bounds__(Job::threads, sort_blocks_per_multiprocessor) void sort_kernel(scratch_halves halves, Job job,
                                                                                 Size size)
{
  __shared__ Uninitialized<sort_memory<Job>> storage;
  auto& shared            = storage.Alias();
  scratch_layout& scratch = *halves.zeroed;

  const int count      = size.get();
  const int rows       = Job::tiles::rows(count);
  const int tile_items = rows * Job::threads;
  const int tiles      = ceil_div(count, tile_items);
  if (!Size::is_exact && static_cast<int>(blockIdx.x) >= tiles)
  {
    halves.zero_for_next_kernel();
    return;
  }
  step_tickets tickets{scratch};
  halves.zero_for_next_kernel();
  for (;;)
  {
    for (unsigned counter = threadIdx.x; counter < Job::counters; counter += Job::threads)
    {
      shared.counters[counter] = 0;
    }
    const step_tickets::turn turn = tickets.begin([&](step_tickets::turn next) {
      const int step = next.ticket / tiles;
      const int done = static_cast<int>(next.progress % (1U << passes_shift));
      return done >= step * tiles || (done >= tiles && step > last_sort_step(next.progress));
    });

    const int step      = turn.ticket / tiles;
    const int tile      = turn.ticket % tiles;
    const int last_step = last_sort_step(turn.progress);
    if (step > last_step)
    {
      return;
    }

    const int first = tile * tile_items;
    const tile_place place{tile, tiles, first, lesser(count - first, tile_items), rows};
    if (!Size::is_exact && place.items == sort_memory<Job>::items)
    {
      one_launch::do_sort_step(tile_sorter<Job, !Size::is_exact>{shared, scratch, tickets, job, place}, step,
                               turn.progress);
    }
    else
    {
      one_launch::do_sort_step(tile_sorter<Job, false>{shared, scratch, tickets, job, place}, step, turn.progress);
    }
    tickets.finish((step + 1) * tiles, step == 0 || step < last_step);
  }
}

// The temporary storage of one sort.
template <class Key, class Value, class Size = host_size>
class sort_plan
{
  using job_type = sort_job<Key, Value, Size::is_exact>;

public:
  explicit sort_plan(int bound)
      : tiles_(job_type::tiles::most_tiles(bound))
      , key_bytes_(padded_bytes<Key>(bound))
      , value_bytes_(job_type::has_values ? padded_bytes<Value>(bound) : 0)
      , count_bytes_(padded_bytes<unsigned>(job_type::passes * tiles_ * digit_pairs))
  {}

  [[nodiscard]] static bool covers(int count)
  {
    const int tiles = job_type::tiles::most_tiles(count);
    return tiles <= job_type::tiles::usual_tiles || tiles <= sort_tiles_per_multiprocessor * multiprocessors();
  }

  [[nodiscard]] std::size_t bytes() const
  {
    return key_bytes_ + value_bytes_ + count_bytes_
           + padded_bytes<unsigned>(job_type::passes * (tiles_ / sort_group) * digits);
  }

  // `storage` is aligned to 256 bytes.
  template <class Launcher>
  [[nodiscard]] auto sort(Launcher& on, void* storage, Key* keys, Value* values, const Size& size,
                          bool descending) const
  {
    char* const base = static_cast<char*>(storage);
    const job_type job{keys,
                       values,
                       reinterpret_cast<Key*>(base),
                       reinterpret_cast<Value*>(base + key_bytes_),
                       reinterpret_cast<unsigned*>(base + key_bytes_ + value_bytes_),
                       reinterpret_cast<unsigned*>(base + key_bytes_ + value_bytes_ + count_bytes_),
                       descending};
    const int tiles =
      Size::is_exact ? ceil_div(size.bound(), job_type::tiles::rows(size.bound()) * job_type::threads) : tiles_;
    return on.launch(
      sort_kernel<job_type, Size>,
      {blocks_for(tiles, sort_blocks_per_multiprocessor), job_type::threads, job_type::passes * digit_pairs}, job,
      size);
  }

private:
  int tiles_;
  std::size_t key_bytes_;
  std::size_t value_bytes_;
  std::size_t count_bytes_;
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
