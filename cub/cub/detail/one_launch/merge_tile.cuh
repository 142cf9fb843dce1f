// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a block of the merge sort does in each of the sort's steps.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/steps.cuh>
#include <cub/util_type.cuh>

#include <cuda/std/type_traits>

// NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot use std::array.
CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

inline constexpr int merge_threads = 256;

// So many lanes search together for where one tile begins, which takes under half of a binary search's trips to memory.
inline constexpr int split_lanes      = 4;
inline constexpr int splits_per_block = merge_threads / split_lanes;

// The caller's range, and its twin in temporary storage. `Iterator` is NullType* if there is none.
template <class Iterator>
struct twin_ranges
{
  using value = it_value_t<Iterator>;

  Iterator own;
  value* other;

  [[nodiscard]] _CCCL_DEVICE value read(bool in_other, int index)
  {
    if constexpr (::cuda::std::is_pointer_v<Iterator>)
    {
      return (in_other ? other : own)[index];
    }
    else
    {
      return in_other ? other[index] : static_cast<value>(own[index]);
    }
  }

  _CCCL_DEVICE void write(bool in_other, int index, const value& written)
  {
    if constexpr (::cuda::std::is_pointer_v<Iterator>)
    {
      (in_other ? other : own)[index] = written;
    }
    else if (in_other)
    {
      other[index] = written;
    }
    else
    {
      own[index] = written;
    }
  }
};

template <class Keys, class Values, class Less>
struct merge_job
{
  using key   = it_value_t<Keys>;
  using value = it_value_t<Values>;

  static constexpr bool has_values = !::cuda::std::is_same_v<value, NullType>;

  static constexpr int rows       = odd_up_to(lesser(96 / int{larger(sizeof(key), sizeof(value))}, 19));
  static constexpr int tile_items = rows * merge_threads;

  twin_ranges<Keys> keys;
  twin_ranges<Values> values;
  Less less;
  int* splits; // For each tile of a merge: how many items of the first run come before it.
};

template <class Job>
struct merge_memory
{
  typename Job::key keys[Job::tile_items + 1]; // A merge reads one past the end, and ignores it.
  short origins[Job::has_values ? Job::tile_items : 1]; // Where each key was when the tile was loaded.
};

// Each step draws the next ticket. One that is only for full tiles checks no bounds.
template <class Job, bool IsFull>
class tile_merger
{
  using key   = typename Job::key;
  using value = typename Job::value;

  static constexpr int rows       = Job::rows;
  static constexpr int tile_items = Job::tile_items;

public:
  _CCCL_DEVICE tile_merger(merge_memory<Job>& shared, step_tickets& tickets, Job& job, int count)
      : shared_(shared)
      , tickets_(tickets)
      , job_(job)
      , count_(count)
  {}

  _CCCL_DEVICE void sort_tile(int tile, bool to_other)
  {
    const int first   = tile * tile_items;
    const int items   = IsFull ? tile_items : lesser(tile_items, count_ - first);
    const auto source = [&](int origin) { return first + origin; };
    load(false, items, source);
    own_items own;
    sort_own(own, items);
    for (int run = rows; run < items; run *= 2)
    {
      share(own, items);
      const int begin = own_first() / (2 * run) * (2 * run);
      merge_own(own, begin, lesser(begin + run, items), lesser(begin + (2 * run), items),
                [&](int at) { return shared_.origins[at]; });
    }
    share(own, items);
    store(false, to_other, first, items, source);
  }

  // For the tiles from `first_tile` on, in a merge of runs of `run_tiles`.
  _CCCL_DEVICE void find_splits(int first_tile, int run_tiles, bool from_other)
  {
    tickets_.draw_next();
    const int tile = first_tile + (thread() / split_lanes);
    if (tile >= ceil_div(count_, tile_items))
    {
      return;
    }
    const run_pair runs  = runs_of(tile, run_tiles);
    const int before     = (tile * tile_items) - runs.begin;
    const unsigned lanes = ((1U << split_lanes) - 1) << (thread() % warp_lanes / split_lanes * split_lanes);
    int least            = larger(0, before - (runs.end - runs.middle));
    int most             = lesser(before, runs.middle - runs.begin);
    while (least < most)
    {
      const auto probe = [from = least, span = static_cast<long long>(most - least)](int lane) {
        return from + static_cast<int>(span * (lane + 1) / (split_lanes + 1));
      };
      const int taken = probe(thread() % split_lanes);
      key first       = job_.keys.read(from_other, runs.begin + taken);
      key second      = job_.keys.read(from_other, runs.middle + before - 1 - taken);
      const int low   = __popc(__ballot_sync(lanes, job_.less(second, first) ? 0 : 1) & lanes);
      least           = low != 0 ? probe(low - 1) + 1 : least;
      most            = low != split_lanes ? probe(low) : most;
    }
    if (thread() % split_lanes == 0)
    {
      job_.splits[tile] = least;
    }
  }

  _CCCL_DEVICE void merge_tile(int tile, int run_tiles, bool from_other)
  {
    const run_pair runs = runs_of(tile, run_tiles);
    const int first     = tile * tile_items;
    const int items     = IsFull ? tile_items : lesser(tile_items, count_ - first);
    const int split     = job_.splits[tile];
    const int next      = first + items < runs.end ? job_.splits[tile + 1] : runs.middle - runs.begin;
    const int of_first  = clamped(next - split, 0, items); // Only an inconsistent comparator needs the clamp.
    const int in_first  = runs.begin + split;
    const int in_second = runs.middle + (first - in_first) - of_first;
    const auto source   = [&](int origin) { return origin + (origin < of_first ? in_first : in_second); };
    load(from_other, items, source);
    own_items own;
    one_launch::start_afresh(own);
    merge_own(own, 0, of_first, items, [](int at) { return at; });
    share(own, items);
    store(from_other, !from_other, first, items, source);
  }

private:
  // A thread's neighbouring items.
  struct own_items
  {
    key keys[rows];
    int origins[rows];
  };

  struct run_pair
  {
    int begin;
    int middle;
    int end;
  };

  // clang-format off
  _CCCL_DEVICE int thread() const { return thread_; }
  _CCCL_DEVICE int own_first() const { return thread() * rows; }
  // clang-format on

  [[nodiscard]] _CCCL_DEVICE run_pair runs_of(int tile, int run_tiles) const
  {
    const auto start_of = [&](int at) { return static_cast<int>(lesser<long long>(1LL * at * tile_items, count_)); };
    const int first     = tile & -(2 * run_tiles);
    return {first * tile_items, start_of(first + run_tiles), start_of(first + (2 * run_tiles))};
  }

  // Neighbouring threads visit neighbouring places.
  template <class Visit>
  _CCCL_DEVICE _CCCL_FORCEINLINE void for_each_row(int items, Visit visit) const
  {
#pragma unroll
    for (int row = 0; row < rows; ++row)
    {
      if (const int place = (row * merge_threads) + thread(); IsFull || place < items)
      {
        visit(row, place);
      }
    }
  }

  template <class Source>
  _CCCL_DEVICE _CCCL_FORCEINLINE void load(bool from_other, int items, Source source)
  {
    key loaded[rows];
    one_launch::start_afresh(loaded);
    for_each_row(items, [&](int row, int place) { loaded[row] = job_.keys.read(from_other, source(place)); });
    for_each_row(items, [&](int row, int place) { shared_.keys[place] = loaded[row]; });
    __syncthreads();
  }

  template <class Source>
  _CCCL_DEVICE _CCCL_FORCEINLINE void store([[maybe_unused]] bool from_other, bool to_other, int first, int items,
                                            [[maybe_unused]] Source source)
  {
    tickets_.draw_next();
    if constexpr (Job::has_values)
    {
      value loaded[rows];
      one_launch::start_afresh(loaded);
      for_each_row(
        items, [&](int row, int place) { loaded[row] = job_.values.read(from_other, source(shared_.origins[place])); });
      __syncthreads(); // The first step may write where it reads.
      for_each_row(items, [&](int row, int place) { job_.values.write(to_other, first + place, loaded[row]); });
    }
    for_each_row(items, [&](int /*row*/, int place) { job_.keys.write(to_other, first + place, shared_.keys[place]); });
  }

  _CCCL_DEVICE _CCCL_FORCEINLINE void share(const own_items& own, int items)
  {
    __syncthreads();
#pragma unroll
    for (int row = 0; row < rows; ++row)
    {
      if (IsFull || own_first() + row < items)
      {
        shared_.keys[own_first() + row] = own.keys[row];
        if constexpr (Job::has_values)
        {
          shared_.origins[own_first() + row] = static_cast<short>(own.origins[row]);
        }
      }
    }
    __syncthreads();
  }

  // By swapping neighbours, which is stable and keeps them in registers.
  _CCCL_DEVICE _CCCL_FORCEINLINE void sort_own(own_items& own, int items)
  {
#pragma unroll
    for (int row = 0; row < rows; ++row)
    {
      own.keys[row]    = shared_.keys[own_first() + row];
      own.origins[row] = own_first() + row;
    }
#pragma unroll
    for (int round = 0; round < rows; ++round)
    {
#pragma unroll
      for (int row = 1 + (round % 2); row < rows; row += 2)
      {
        if (own_first() + row < items && job_.less(own.keys[row], own.keys[row - 1]))
        {
          const key later      = own.keys[row - 1];
          const int origin     = own.origins[row - 1];
          own.keys[row - 1]    = own.keys[row];
          own.origins[row - 1] = own.origins[row];
          own.keys[row]        = later;
          own.origins[row]     = origin;
        }
      }
    }
  }

  // Where the thread's part of a merge begins in the first run.
  [[nodiscard]] _CCCL_DEVICE _CCCL_FORCEINLINE int first_run_place(int begin, int middle, int end)
  {
    const int both = own_first() + middle; // The sum of its places in the two runs.
    int first      = larger(begin, both - end);
    for (int most = lesser(own_first(), middle); first < most;)
    {
      const int probe   = (first + most) / 2;
      const bool is_low = !job_.less(shared_.keys[both - 1 - probe], shared_.keys[probe]);
      first             = is_low ? probe + 1 : first;
      most              = is_low ? most : probe;
    }
    return first;
  }

  // The thread's part of the merge of two neighbouring runs in shared memory.
  template <class OriginOf>
  _CCCL_DEVICE _CCCL_FORCEINLINE void merge_own(own_items& own, int begin, int middle, int end,
                                                [[maybe_unused]] OriginOf origin_of)
  {
    if (!IsFull && own_first() >= end)
    {
      return;
    }
    int first      = first_run_place(begin, middle, end);
    int second     = own_first() + middle - first;
    key first_key  = shared_.keys[first];
    key second_key = shared_.keys[second];
#pragma unroll
    for (int row = 0; row < rows; ++row)
    {
      if (IsFull || own_first() + row < end)
      {
        const bool takes_second = second < end && (first >= middle || job_.less(second_key, first_key));
        const int taken         = takes_second ? second++ : first++;
        own.keys[row]           = takes_second ? second_key : first_key;
        if constexpr (Job::has_values)
        {
          own.origins[row] = origin_of(taken);
        }
        const key next = shared_.keys[taken + 1];
        first_key      = takes_second ? first_key : next;
        second_key     = takes_second ? next : second_key;
      }
    }
  }

  merge_memory<Job>& shared_;
  step_tickets& tickets_;
  Job& job_;
  int count_;
  int thread_ = fresh_thread_index();
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
// NOLINTEND(modernize-avoid-c-arrays)
