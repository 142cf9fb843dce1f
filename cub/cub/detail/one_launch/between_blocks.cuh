// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// How the blocks of one kernel pass on values, and wait for each other's writes.
//
// It is PTX because libcu++'s atomics refuse architectures that stock Thrust compiles for, and are slow to compile.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/launcher.cuh>

#include <nv/target>

#include <cstddef>
#include <cstring>

// NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot use std::array.
CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

// Beside a barrier, it orders the accesses of the whole block.
_CCCL_DEVICE inline void fence()
{
  NV_IF_TARGET(NV_PROVIDES_SM_70, (asm volatile("fence.acq_rel.gpu;" :: : "memory");), (__threadfence();))
}

[[nodiscard]] _CCCL_DEVICE inline unsigned load_acquire(const unsigned* from)
{
  unsigned value = 0;
  NV_IF_TARGET(NV_PROVIDES_SM_70, (asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");),
               (value = *static_cast<const volatile unsigned*>(from); __threadfence();))
  return value;
}

[[nodiscard]] _CCCL_DEVICE inline unsigned load_relaxed(const unsigned* from)
{
  return *static_cast<const volatile unsigned*>(from);
}

// These are atomic for each member, but not for the whole.

[[nodiscard]] _CCCL_DEVICE inline uint4 load_relaxed(const uint4* from)
{
  uint4 value{};
  asm volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
               : "l"(from)
               : "memory");
  return value;
}

[[nodiscard]] _CCCL_DEVICE inline ulonglong2 load_relaxed(const ulonglong2* from)
{
  ulonglong2 value{};
  asm volatile("ld.volatile.global.v2.u64 {%0, %1}, [%2];" : "=l"(value.x), "=l"(value.y) : "l"(from) : "memory");
  return value;
}

_CCCL_DEVICE inline void store_relaxed(ulonglong2* to, ulonglong2 value)
{
  asm volatile("st.volatile.global.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(value.x), "l"(value.y) : "memory");
}

// All threads call it. Whoever acquires the new figure sees what the block has written.
_CCCL_DEVICE inline void report_progress(scratch_layout& scratch)
{
  __syncthreads();
  if (threadIdx.x == 0)
  {
    fence();
    atomicAdd(&scratch.progress, 1U);
  }
}

// One value for each tile, in zeroed scratch. Every four bytes of it share a word with a flag of their own, so a value
// of any size takes one trip through memory, and no fence.
//
// The places are a ring, so that the scratch need not follow the size, and a flag counts the rounds. It turns only for
// a kernel in which each group of tiles has as many readers, of lower numbers than the next group but one.
template <class T>
class tile_values
{
  static constexpr int pairs = ceil_div(int{sizeof(T)}, 8); // Of words.

  // Each tile has whole cache lines: polls of one would hold up the write of another.
  static constexpr int words = round_up(2 * pairs, 16);

public:
  static constexpr int group  = 256;
  static constexpr int groups = clamped(usual_scratch_words / (group * words), 2, scratch_layout::most_groups);
  static constexpr int places = groups * group;

  // Of scratch, for up to so many tiles.
  [[nodiscard]] static constexpr int words_for(int tiles)
  {
    return lesser(tiles, places) * words;
  }

  _CCCL_DEVICE tile_values(scratch_layout* scratch, int tiles)
      : scratch_(scratch)
      , turns_(tiles > places)
  {}

  // Before a tile's value is published: waits until nobody needs the one that is in its place.
  _CCCL_DEVICE void await_place(int tile) const
  {
    while (tile >= places && load_relaxed(readers_of(tile)) < static_cast<unsigned>(tile / places * group))
    {
    }
  }

  // Once for each reader of the tile's group, after its last `await`.
  _CCCL_DEVICE void report_read(int tile) const
  {
    if (turns_)
    {
      atomicAdd(readers_of(tile), 1U);
    }
  }

  _CCCL_DEVICE void publish(int tile, const T& value) const
  {
    const unsigned long long flag = flag_of(tile);
    uint2 pieces[pairs]           = {};
    memcpy(pieces, &reinterpret_cast<const char&>(value), sizeof(T));
    for (int pair = 0; pair < pairs; ++pair)
    {
      store_relaxed(place_of(tile) + pair, {flag | pieces[pair].x, flag | pieces[pair].y});
    }
  }

  // The tile's block must have started, or be sure to. It orders no other access.
  _CCCL_DEVICE void await(int tile, T& value) const
  {
    const unsigned long long flag = flag_of(tile);
    uint2 pieces[pairs];
    for (bool is_whole = false; !is_whole;)
    {
      is_whole = true;
      for (int pair = 0; pair < pairs; ++pair)
      {
        const ulonglong2 read = load_relaxed(place_of(tile) + pair);
        pieces[pair]          = {static_cast<unsigned>(read.x), static_cast<unsigned>(read.y)};
        is_whole &= ((read.x ^ flag) | (read.y ^ flag)) >> 32U == 0;
      }
    }
    memcpy(&reinterpret_cast<char&>(value), pieces, sizeof(T));
  }

private:
  _CCCL_DEVICE static unsigned long long flag_of(int tile)
  {
    return (static_cast<unsigned>(tile) / places + 1ULL) << 32U;
  }

  [[nodiscard]] _CCCL_DEVICE ulonglong2* place_of(int tile) const
  {
    return reinterpret_cast<ulonglong2*>(scratch_->words()
                                         + (std::size_t{static_cast<unsigned>(tile) % places} * words));
  }

  [[nodiscard]] _CCCL_DEVICE unsigned* readers_of(int tile) const
  {
    return &scratch_->readers[static_cast<unsigned>(tile) / group % groups];
  }

  scratch_layout* scratch_;
  bool turns_;
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
// NOLINTEND(modernize-avoid-c-arrays)
