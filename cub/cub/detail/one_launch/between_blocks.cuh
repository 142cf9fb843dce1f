// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// How the blocks of one kernel pass on values, and wait for each other's writes.
//
// It is PTX because libcu++'s atomics refuse architectures that stock Thrust compiles for, and are slow to compile.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/launcher.cuh>

#include <nv/target>

#include <cstring>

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

// Each of the four words is read on its own.
[[nodiscard]] _CCCL_DEVICE inline uint4 load_relaxed(const uint4* from)
{
  uint4 value{};
  asm volatile("ld.volatile.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
               : "l"(from)
               : "memory");
  return value;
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
  static constexpr int words = divide_up(sizeof(T), sizeof(unsigned));

public:
  static constexpr int most_tiles = scratch_layout::words / words;

  _CCCL_DEVICE static void publish(scratch_layout& scratch, int tile, const T& value)
  {
    unsigned pieces[words] = {};
    memcpy(pieces, static_cast<const void*>(&reinterpret_cast<const char&>(value)), sizeof(T));
    volatile unsigned long long* const to = scratch.states + (tile * words);
    for (int word = 0; word < words; ++word)
    {
      to[word] = flag | pieces[word];
    }
  }

  // The tile's block must have started, or be sure to. It orders no other access.
  _CCCL_DEVICE static void await(const scratch_layout& scratch, int tile, T& value)
  {
    const volatile unsigned long long* const from = scratch.states + (tile * words);
    unsigned pieces[words];
    for (unsigned long long flags = 0; flags < flag;)
    {
      flags = flag;
      for (int word = 0; word < words; ++word)
      {
        const unsigned long long read = from[word];
        pieces[word]                  = static_cast<unsigned>(read);
        flags &= read;
      }
    }
    memcpy(static_cast<void*>(&reinterpret_cast<char&>(value)), pieces, sizeof(T));
  }

private:
  static constexpr unsigned long long flag = 1ULL << 32U;
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
