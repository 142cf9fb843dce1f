// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A stable sort by a comparator, in one launch.
//
// Its first step sorts each tile. Then come two steps for each doubling of the sorted runs: one finds where each tile
// of the output begins in the two runs, and one merges.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/merge_tile.cuh>

#include <cstddef>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

inline constexpr int merge_blocks_per_multiprocessor = 4;

template <class Job, class Size>
_CCCL_VISIBILITY_HIDDEN __global__
__launch_bounds__(merge_threads, merge_blocks_per_multiprocessor) void merge_sort_kernel(scratch_halves halves, Job job,
                                                                                         Size size)
{
  __shared__ Uninitialized<merge_memory<Job>> storage;
  const int count = size.get();
  const int tiles = ceil_div(count, Job::tile_items);
  halves.zero_for_next_kernel();
  if (static_cast<int>(blockIdx.x) >= tiles)
  {
    return;
  }
  step_tickets tickets{*halves.zeroed};

  // A level's tickets are those that make its runs, and then those that split the next level's.
  const int merges        = 32 - __clz(tiles - 1);
  const int level_tickets = tiles + ceil_div(tiles, splits_per_block);
  const int all_tickets   = (merges * level_tickets) + tiles;
  for (;;)
  {
    const auto may_begin = [&](step_tickets::turn next) {
      const int in_level = next.ticket % level_tickets;
      const int in_step  = in_level < tiles ? in_level : in_level - tiles;
      return next.ticket >= all_tickets || static_cast<int>(next.progress) >= next.ticket - in_step;
    };
    const int ticket = tickets.begin(may_begin).ticket;
    if (ticket >= all_tickets)
    {
      return;
    }
    const int level     = ticket / level_tickets;
    const int in_level  = ticket % level_tickets;
    const bool in_other = (merges - level) % 2 != 0; // This level's runs, so that the last are in the caller's range.
    tile_merger<Job, false> work{storage.Alias(), tickets, job, count};
    if (in_level >= tiles)
    {
      work.find_splits((in_level - tiles) * splits_per_block, 1 << level, in_other);
    }
    else if (level == 0)
    {
      work.sort_tile(in_level, in_other);
    }
    else if (in_level + 1 < tiles)
    {
      tile_merger<Job, true>{storage.Alias(), tickets, job, count}.merge_tile(in_level, 1 << (level - 1), !in_other);
    }
    else
    {
      work.merge_tile(in_level, 1 << (level - 1), !in_other);
    }
    tickets.finish((level * level_tickets) + (in_level < tiles ? tiles : level_tickets), level < merges);
  }
}

// The temporary storage of one sort. `Values` is NullType* if there are only keys.
template <class Keys, class Values, class Less>
class merge_sort_plan
{
  using job_type = merge_job<Keys, Values, Less>;
  using key      = typename job_type::key;
  using value    = typename job_type::value;

public:
  explicit merge_sort_plan(int bound)
      : tiles_(ceil_div(bound, job_type::tile_items))
      , key_bytes_(padded_bytes<key>(bound))
      , value_bytes_(job_type::has_values ? padded_bytes<value>(bound) : 0)
  {}

  [[nodiscard]] std::size_t bytes() const
  {
    return key_bytes_ + value_bytes_ + padded_bytes<int>(tiles_);
  }

  // `storage` is aligned to 256 bytes.
  template <class Launcher, class Size>
  [[nodiscard]] auto sort(Launcher& on, void* storage, Keys keys, Values values, const Size& size, Less less) const
  {
    char* const base = static_cast<char*>(storage);
    const job_type job{{keys, reinterpret_cast<key*>(base)},
                       {values, reinterpret_cast<value*>(base + key_bytes_)},
                       less,
                       reinterpret_cast<int*>(base + key_bytes_ + value_bytes_)};
    return on.launch(merge_sort_kernel<job_type, Size>,
                     {blocks_for(tiles_, merge_blocks_per_multiprocessor), merge_threads, 1}, job, size);
  }

private:
  int tiles_;
  std::size_t key_bytes_;
  std::size_t value_bytes_;
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
