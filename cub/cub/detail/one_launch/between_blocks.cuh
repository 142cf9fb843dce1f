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
template <class T>
class tile_values
{
  static constexpr int pairs               = divide_up(sizeof(T), 2 * sizeof(unsigned)); // Of words.
  static constexpr unsigned long long flag = 1ULL << 32U;

public:
  // Of scratch, for each tile. They are whole cache lines: polls of one tile would hold up the write of another.
  static constexpr int words = divide_up(2 * pairs, 16) * 16;

  _CCCL_DEVICE static void publish(scratch_layout& scratch, int tile, const T& value)
  {
    uint2 pieces[pairs] = {};
    memcpy(pieces, &reinterpret_cast<const char&>(value), sizeof(T));
    for (int pair = 0; pair < pairs; ++pair)
    {
      store_relaxed(place(scratch, tile) + pair, {flag | pieces[pair].x, flag | pieces[pair].y});
    }
  }

  // The tile's block must have started, or be sure to. It orders no other access.
  _CCCL_DEVICE static void await(scratch_layout& scratch, int tile, T& value)
  {
    uint2 pieces[pairs];
    for (unsigned long long flags = 0; flags == 0;)
    {
      flags = flag;
      for (int pair = 0; pair < pairs; ++pair)
      {
        const ulonglong2 read = load_relaxed(place(scratch, tile) + pair);
        pieces[pair]          = {static_cast<unsigned>(read.x), static_cast<unsigned>(read.y)};
        flags &= read.x & read.y;
      }
    }
    memcpy(&reinterpret_cast<char&>(value), pieces, sizeof(T));
  }

private:
  _CCCL_DEVICE static ulonglong2* place(scratch_layout& scratch, int tile)
  {
    return reinterpret_cast<ulonglong2*>(scratch.words() + (static_cast<std::ptrdiff_t>(tile) * words));
  }
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
// NOLINTEND(modernize-avoid-c-arrays)
