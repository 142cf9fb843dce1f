// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// How a kernel learns its number of items, and divides them into tiles.

#pragma once

#include <cub/config.cuh>

#include <cuda/__cmath/ceil_div.h>
#include <cuda/__cmath/round_up.h>
#include <cuda/std/type_traits>

#include <nv/target>

#include <cstddef>
#include <cstring>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

using ::cuda::ceil_div;
using ::cuda::round_up;

inline constexpr int warp_lanes     = 32;
inline constexpr unsigned all_lanes = 0xFFFFFFFFU;

// It leaves an index room for a grid's stride within `int`.
inline constexpr int most_items = 2'000'000'000;

// These take values, since device code cannot refer to the host's constants as libcu++'s would.

template <class T>
[[nodiscard]] _CCCL_HOST_DEVICE constexpr T lesser(T one, T other)
{
  return one < other ? one : other;
}

template <class T>
[[nodiscard]] _CCCL_HOST_DEVICE constexpr T larger(T one, T other)
{
  return one > other ? one : other;
}

[[nodiscard]] _CCCL_HOST_DEVICE constexpr int clamped(int value, int least, int most)
{
  return larger(lesser(value, most), least);
}

// At least 1. Threads that each take an odd number of neighbours from shared memory meet in no bank.
[[nodiscard]] _CCCL_HOST_DEVICE constexpr int odd_up_to(int most)
{
  return (larger(most, 1) - 1) | 1;
}

// The compiler cannot tell that it stays the same. In a loop over tiles it would otherwise keep all that follows from
// it in registers, and so halve the number of resident blocks.
[[nodiscard]] _CCCL_DEVICE inline int fresh_thread_index()
{
  int index = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  __builtin_assume(index >= 0 && index < 1024);
  return index;
}

// For a thread's items, of which a tile may set only some. In a loop over tiles the compiler would otherwise keep the
// last tile's in registers.
template <class T>
_CCCL_DEVICE _CCCL_FORCEINLINE void start_afresh([[maybe_unused]] T& items)
{
  if constexpr (::cuda::std::is_trivially_default_constructible_v<T>)
  {
    memset(static_cast<void*>(&items), 0, sizeof(T));
  }
}

// Of an array in temporary storage, so that the next is aligned too.
template <class T>
[[nodiscard]] constexpr std::size_t padded_bytes(int count)
{
  return round_up(sizeof(T) * static_cast<std::size_t>(count), std::size_t{256});
}

// Waits for the kernel before this one in the stream. All threads call it. The compiler may move a read-only load above
// the wait, so this gives true by way of a barrier, and every access must depend on that.
[[nodiscard]] _CCCL_DEVICE inline bool follows_previous_kernel()
{
  NV_IF_TARGET(NV_PROVIDES_SM_90,
               (asm volatile("griddepcontrol.wait;" :: : "memory"); return __syncthreads_or(1) != 0;), (return true;))
}

// A kernel takes its number of items as any type with these members. Each of its threads calls `get` once, first of
// all.
//
// An exact size is its bound, and at least 1. Any other may be 0, and the kernel's time follows it and not the bound.
struct host_size
{
  static constexpr bool is_exact = true;

  int count;

  [[nodiscard]] int bound() const
  {
    return count;
  }

  [[nodiscard]] _CCCL_DEVICE int get() const
  {
    return follows_previous_kernel() ? count : 0;
  }
};

// A tile has rows of one item for each thread. Tiles grow rather than pass their usual number: smaller ones are done
// sooner, but each must hear from those before it.
template <int Threads, int MostRows, int UsualTiles>
struct tiling
{
  static constexpr int most_rows   = MostRows;
  static constexpr int usual_tiles = UsualTiles;

  [[nodiscard]] _CCCL_HOST_DEVICE static constexpr int rows(int count)
  {
    return clamped(ceil_div(count, UsualTiles * Threads), 1, MostRows);
  }

  // No fewer than any size up to the bound has.
  [[nodiscard]] static constexpr int most_tiles(int bound)
  {
    return larger(ceil_div(bound, MostRows * Threads), clamped(ceil_div(bound, Threads), 1, UsualTiles));
  }
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
