// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a block of the sort does with one tile, in each of the sort's steps.

#pragma once

#include <cub/block/block_scan.cuh>
#include <cub/config.cuh>
#include <cub/detail/one_launch/steps.cuh>
#include <cub/util_ptx.cuh>
#include <cub/util_type.cuh>

#include <cuda/std/type_traits>

// NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot use std::array.
CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

// A tile waits for those before it in its group. The last of a group tells the next where each digit's keys go on.
inline constexpr int sort_group = 64;

// A digit is a byte. Its counts within a tile fit 15 bits, so they go in pairs, two to a word.
inline constexpr int digits      = 256;
inline constexpr int digit_pairs = digits / 2;

// `Value` is NullType if there are only keys.
template <class Key, class Value, bool IsExact>
struct sort_job
{
  using key   = Key;
  using value = Value;

  static constexpr bool has_values = !::cuda::std::is_same_v<Value, NullType>;
  static constexpr int passes      = sizeof(Key);

  // An exact size is small. Large ones gain by fewer threads with more rows each, which compile slowly.
  static constexpr int threads  = IsExact ? 512 : 256;
  static constexpr int warps    = threads / warp_lanes;
  static constexpr int counters = larger(warps * digit_pairs, (passes * digits));

  // A tile has no more rows than shared memory holds.
  static constexpr int item_bytes = has_values ? larger(sizeof(Key), sizeof(Value)) + 1 : sizeof(Key);
  static constexpr int tile_bytes = (46 * 1024) - (counters * int{sizeof(unsigned)});
  using tiles = tiling<threads, clamped(tile_bytes / (threads * item_bytes), 1, IsExact ? 8 : 33), IsExact ? 64 : 128>;

  Key* keys;
  Value* values;
  Key* other_keys;
  Value* other_values;
  unsigned* tile_counts; // For each pass and tile, a row of `digit_pairs`.
  unsigned* group_starts; // For each pass and each group but the first, a row of `digits`.
  bool descending;

  // Bits that are in the order of the sort. Both zeroes get the same, and NaNs lie beyond the infinity of their sign.
  [[nodiscard]] _CCCL_DEVICE auto ordered(const Key& key) const
  {
    using word          = ::cuda::std::conditional_t<sizeof(Key) <= sizeof(unsigned), unsigned, unsigned long long>;
    constexpr word sign = word{1} << ((8 * sizeof(Key)) - 1);
    word bits           = 0;
    memcpy(&bits, &key, sizeof(Key));
    if constexpr (!::cuda::std::is_integral_v<Key>)
    {
      bits = bits > sign ? ~bits : bits | sign;
    }
    else if constexpr (::cuda::std::is_signed_v<Key>)
    {
      bits ^= sign;
    }
    return descending ? ~bits : bits;
  }

  [[nodiscard]] _CCCL_DEVICE int digit_of(const Key& key, int pass) const
  {
    return static_cast<int>((ordered(key) >> (8 * pass)) % digits);
  }
};

struct tile_place
{
  int tile;
  int tiles;
  int first;
  int items;
  int rows; // Of each warp.
};

// The top byte of the scratch's `progress` has a bit for each pass in whose digit some keys differ.
inline constexpr unsigned passes_shift = 24;

template <class Job>
struct sort_memory
{
  using digit_scan = BlockScan<unsigned long long, Job::threads, BLOCK_SCAN_WARP_SCANS>;

  static constexpr int items = Job::tiles::most_rows * Job::threads;

  unsigned counters[Job::counters]; // For each warp and pair of digits, or for each pass and digit.
  int offsets[digits]; // From an item's place in the sorted tile to its place in the output.
  // The values follow the keys through it.
  union {
    Uninitialized<typename Job::key[items]> keys;
    Uninitialized<typename Job::value[items]> values;
  };
  unsigned char key_digits[Job::has_values ? items : 1]; // Of the sorted keys, which tell where the values go.
  typename digit_scan::TempStorage scan;
};

// Each step draws the next ticket. A full tile has all the rows, and checks no bounds.
template <class Job, bool IsFull>
class tile_sorter
{
  using Key           = typename Job::key;
  using Value         = typename Job::value;
  using shared_memory = sort_memory<Job>;

  static constexpr int most_rows     = Job::tiles::most_rows;
  static constexpr unsigned is_known = 1U << 31U; // Of a word in `tile_counts` or `group_starts`.

public:
  // The counters must be zero, with a barrier since.
  _CCCL_DEVICE tile_sorter(shared_memory& shared, scratch_layout& scratch, step_tickets& tickets, const Job& job,
                           tile_place place)
      : shared_(shared)
      , scratch_(scratch)
      , tickets_(tickets)
      , job_(job)
      , place_(place)
  {}

  // Adds the tile to the counts of all passes' digits.
  _CCCL_DEVICE void count_digits() const
  {
    const Key very_first = job_.keys[0];
    Key keys[most_rows];
    load(job_.keys, keys);
    for_each_row([&](int row, int /*index*/) {
#pragma unroll
      for (int pass = 0; pass < Job::passes; ++pass)
      {
        atomicAdd(&shared_.counters[(pass * digits) + job_.digit_of(keys[row], pass)], 1U);
      }
    });
    __syncthreads();
    tickets_.draw_next();
    for (int counter = thread(); counter < Job::passes * digits; counter += Job::threads)
    {
      const int pass       = counter / digits;
      const unsigned found = shared_.counters[counter];
      if (found != 0)
      {
        atomicAdd(histogram() + counter, found);
      }
      if (counter % digits == job_.digit_of(very_first, pass) && found != static_cast<unsigned>(place_.items))
      {
        atomicOr(&scratch_.progress, 1U << (passes_shift + pass));
      }
      if (counter % digits < digit_pairs)
      {
        counts_of(pass, place_.tile)[counter % digits] = 0;
      }
      if (closes_group())
      {
        starts_after(pass, place_.tile)[counter % digits] = 0;
      }
    }
  }

  // Moves the tile's items to their places in the order of one digit.
  _CCCL_DEVICE void scatter(int pass, bool from_other) const
  {
    Key keys[most_rows];
    load(from_other ? job_.other_keys : job_.keys, keys);
    const uint2 totals = thread() < digit_pairs && place_.tile < sort_group
                           ? reinterpret_cast<const uint2*>(histogram() + (pass * digits))[thread()]
                           : uint2{0, 0};

    int ranks[most_rows] = {};
    rank_in_warp(keys, pass, ranks);
    __syncthreads();
    place_digits(pass, totals);
    __syncthreads();
    for_each_row([&](int row, int /*index*/) {
      ranks[row] += counter_of(warp(), job_.digit_of(keys[row], pass));
      shared_.keys.Alias()[ranks[row]] = keys[row];
    });
    Value values[most_rows];
    load(from_other ? job_.other_values : job_.values, values);
    add_earlier_tiles(pass);
    add_earlier_groups(pass);
    __syncthreads();
    if constexpr (!Job::has_values)
    {
      tickets_.draw_next();
    }
    if (closes_group())
    {
      publish_starts(pass);
    }
    for_each_row([&](int /*row*/, int sorted) {
      const Key key   = shared_.keys.Alias()[sorted];
      const int digit = job_.digit_of(key, pass);
      (from_other ? job_.keys : job_.other_keys)[shared_.offsets[offset_slot(digit)] + sorted] = key;
      if constexpr (Job::has_values)
      {
        shared_.key_digits[sorted] = static_cast<unsigned char>(digit);
      }
    });
    if constexpr (Job::has_values)
    {
      __syncthreads();
      for_each_row([&](int row, int /*index*/) { shared_.values.Alias()[ranks[row]] = values[row]; });
      __syncthreads();
      tickets_.draw_next();
      for_each_row([&](int /*row*/, int sorted) {
        const int to = shared_.offsets[offset_slot(shared_.key_digits[sorted])] + sorted;
        (from_other ? job_.values : job_.other_values)[to] = shared_.values.Alias()[sorted];
      });
    }
  }

  // After an odd number of passes.
  _CCCL_DEVICE void copy_back() const
  {
    Key keys[most_rows];
    Value values[most_rows];
    load(job_.other_keys, keys);
    load(job_.other_values, values);
    tickets_.draw_next();
    for_each_row([&](int row, int index) {
      job_.keys[place_.first + index] = keys[row];
      if constexpr (Job::has_values)
      {
        job_.values[place_.first + index] = values[row];
      }
    });
  }

private:
  // clang-format off
  _CCCL_DEVICE int thread() const { return thread_; }
  _CCCL_DEVICE int warp() const { return thread() / warp_lanes; }
  _CCCL_DEVICE int lane() const { return thread() % warp_lanes; }
  // clang-format on

  _CCCL_DEVICE static int half_for(int digit, unsigned pair)
  {
    return static_cast<int>((pair >> (16 * (digit % 2))) & 0xFFFFU);
  }

  // A lane adds to eight neighbouring digits, and this puts the lanes in different banks.
  _CCCL_DEVICE static int offset_slot(int digit)
  {
    return (digit % 8 * warp_lanes) + (digit / 8);
  }

  _CCCL_DEVICE unsigned* histogram() const
  {
    return reinterpret_cast<unsigned*>(scratch_.words());
  }

  _CCCL_DEVICE unsigned* counts_of(int pass, int tile) const
  {
    return job_.tile_counts + (((pass * place_.tiles) + tile) * digit_pairs);
  }

  _CCCL_DEVICE bool closes_group() const
  {
    return (place_.tile + 1) % sort_group == 0;
  }

  // `tile` is the last of its group.
  _CCCL_DEVICE unsigned* starts_after(int pass, int tile) const
  {
    return job_.group_starts + (((pass * (place_.tiles / sort_group)) + (tile / sort_group)) * digits);
  }

  // One half of a pair.
  _CCCL_DEVICE unsigned short& counter_of(int of_warp, int digit) const
  {
    return reinterpret_cast<unsigned short*>(shared_.counters)[(of_warp * digits) + digit];
  }

  // Within the tile.
  _CCCL_DEVICE int index_of(int row) const
  {
    return (((warp() * (IsFull ? most_rows : place_.rows)) + row) * warp_lanes) + lane();
  }

  template <class Visit>
  _CCCL_DEVICE _CCCL_FORCEINLINE void for_each_row(Visit visit) const
  {
#pragma unroll
    for (int row = 0; row < most_rows; ++row)
    {
      if (!IsFull && row == place_.rows)
      {
        return;
      }
      if (IsFull || index_of(row) < place_.items)
      {
        visit(row, index_of(row));
      }
    }
  }

  template <class T>
  _CCCL_DEVICE _CCCL_FORCEINLINE void load([[maybe_unused]] const T* from, [[maybe_unused]] T (&to)[most_rows]) const
  {
    if constexpr (!::cuda::std::is_same_v<T, NullType>)
    {
      one_launch::start_afresh(to);
      for_each_row([&](int row, int index) { to[row] = from[place_.first + index]; });
    }
  }

  // A key's rank is the number of keys with its digit that come before it in the warp. The warp's counters get its
  // totals.
  _CCCL_DEVICE _CCCL_FORCEINLINE void rank_in_warp(const Key (&keys)[most_rows], int pass,
                                                   int (&ranks)[most_rows]) const
  {
#pragma unroll
    for (int row = 0; row < most_rows; ++row)
    {
      if (!IsFull && row == place_.rows)
      {
        return;
      }
      const bool exists = IsFull || index_of(row) < place_.items;
      const int digit   = exists ? job_.digit_of(keys[row], pass) : 0;
      const unsigned peers =
        MatchAny<8>(static_cast<unsigned>(digit)) & (IsFull ? all_lanes : __ballot_sync(all_lanes, exists ? 1 : 0));
      unsigned short& counter = counter_of(warp(), digit);
      ranks[row]              = counter + __popc(peers & ((1U << lane()) - 1));
      __syncwarp();
      if (peers >> lane() == 1)
      {
        counter = static_cast<unsigned short>(ranks[row] + 1);
      }
      __syncwarp();
    }
  }

  // Publishes the tile's counts. Each counter becomes the place in the sorted tile where that warp's keys with that
  // digit begin. `totals` are the whole input's counts of the thread's pair of digits, or 0 after the first group.
  _CCCL_DEVICE _CCCL_FORCEINLINE void place_digits(int pass, uint2 totals) const
  {
    const bool has_pair = thread() < digit_pairs;
    unsigned pair       = 0;
    if (has_pair)
    {
#pragma unroll
      for (int each = 0; each < Job::warps; ++each)
      {
        pair += shared_.counters[(each * digit_pairs) + thread()];
      }
      static_cast<volatile unsigned*>(counts_of(pass, place_.tile))[thread()] = pair | is_known;
    }
    // One scan gives where the pair begins in the output, in its upper half, and in the sorted tile.
    unsigned long long begins = (static_cast<unsigned long long>(totals.x + totals.y) << 32U)
                                + static_cast<unsigned>(half_for(0, pair) + half_for(1, pair));
    typename shared_memory::digit_scan(shared_.scan).ExclusiveSum(begins, begins);
    if (has_pair)
    {
      const int in_output = static_cast<int>(begins >> 32U);
      const int even      = static_cast<int>(static_cast<unsigned>(begins));
      const int odd       = even + half_for(0, pair);

      shared_.offsets[offset_slot(2 * thread())]       = in_output - even;
      shared_.offsets[offset_slot((2 * thread()) + 1)] = in_output + static_cast<int>(totals.x) - odd;
      auto running                                     = static_cast<unsigned>(even + (odd << 16));
#pragma unroll
      for (int each = 0; each < Job::warps; ++each)
      {
        unsigned& counter   = shared_.counters[(each * digit_pairs) + thread()];
        const unsigned next = running + counter;
        counter             = running;
        running             = next;
      }
    }
  }

  // Adds the counts of the group's earlier tiles to the offsets. A warp reads a tile's in one load, and several tiles'
  // at once. Their flags, four of them, sum to nothing.
  _CCCL_DEVICE _CCCL_FORCEINLINE void add_earlier_tiles(int pass) const
  {
    constexpr int batch = 4;
    for (int first = (place_.tile / sort_group * sort_group) + warp(); first < place_.tile; first += batch * Job::warps)
    {
      unsigned pairs[4];
      for (unsigned known = 0; known == 0;)
      {
        known    = is_known;
        pairs[0] = pairs[1] = pairs[2] = pairs[3] = 0;
        uint4 read[batch];
#pragma unroll
        for (int each = 0; each < batch; ++each)
        {
          const int tile = first + (each * Job::warps);
          read[each] = tile < place_.tile ? load_relaxed(reinterpret_cast<const uint4*>(counts_of(pass, tile)) + lane())
                                          : uint4{is_known, is_known, is_known, is_known};
        }
#pragma unroll
        for (const uint4& each : read)
        {
          known &= each.x & each.y & each.z & each.w;
          pairs[0] += each.x;
          pairs[1] += each.y;
          pairs[2] += each.z;
          pairs[3] += each.w;
        }
      }
#pragma unroll
      for (int digit = 0; digit < 8; ++digit)
      {
        atomicAdd(&shared_.offsets[offset_slot((8 * lane()) + digit)], half_for(digit, pairs[digit / 2]));
      }
    }
  }

  _CCCL_DEVICE void add_earlier_groups(int pass) const
  {
    if (place_.tile >= sort_group && thread() < digits)
    {
      unsigned start = 0;
      while ((start & is_known) == 0)
      {
        start = load_relaxed(starts_after(pass, place_.tile - sort_group) + thread());
      }
      atomicAdd(&shared_.offsets[offset_slot(thread())], static_cast<int>(start - is_known));
    }
  }

  // A digit's keys end in the sorted tile where the first warp's with the next digit begin.
  _CCCL_DEVICE void publish_starts(int pass) const
  {
    if (const int next = thread() + 1; next <= digits)
    {
      const int end = next < digits ? counter_of(0, next) : place_.items;
      static_cast<volatile unsigned*>(starts_after(pass, place_.tile))[thread()] =
        static_cast<unsigned>(shared_.offsets[offset_slot(thread())] + end) | is_known;
    }
  }

  shared_memory& shared_;
  scratch_layout& scratch_;
  step_tickets& tickets_;
  const Job& job_;
  tile_place place_;
  int thread_ = fresh_thread_index();
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
// NOLINTEND(modernize-avoid-c-arrays)
