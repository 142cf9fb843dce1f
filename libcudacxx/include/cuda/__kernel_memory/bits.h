// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Arithmetic on sizes and bitmaps.

#pragma once

#include <cuda/__kernel_memory/library.h>
#include <cuda/std/bit>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Every block has at least this size and alignment.
inline constexpr std::size_t block_granule = 16;

// Whether a request can be rounded up and padded without wrapping. One that cannot is refused like any that is too big.
[[nodiscard]] _CCCL_HOST_DEVICE constexpr bool is_sane_request(std::size_t bytes, std::size_t alignment) noexcept
{
  return alignment != 0 && (alignment & (alignment - 1)) == 0 && (bytes | alignment) <= SIZE_MAX / 4;
}

// Saturates.
template <class T>
[[nodiscard]] _CCCL_HOST_DEVICE constexpr std::size_t bytes_of(std::size_t count) noexcept
{
  constexpr std::size_t each = sizeof(T); // NOLINT(bugprone-sizeof-expression): T may well be a pointer.
  return count <= SIZE_MAX / each ? count * each : SIZE_MAX;
}

[[nodiscard]] _CCCL_HOST_DEVICE constexpr std::size_t rounded_up(std::size_t value, std::size_t power_of_two) noexcept
{
  return (value + power_of_two - 1) & ~(power_of_two - 1);
}

// What a block of `bytes` takes up, before any padding. An empty one has an address of its own too.
[[nodiscard]] _CCCL_HOST_DEVICE constexpr std::size_t granular(std::size_t bytes) noexcept
{
  return bytes == 0 ? block_granule : rounded_up(bytes, block_granule);
}

// The same with the most padding that it could need.
[[nodiscard]] _CCCL_HOST_DEVICE constexpr std::size_t padded_size(std::size_t bytes, std::size_t alignment) noexcept
{
  return granular(bytes) + granular(alignment) - block_granule;
}

[[nodiscard]] _CCCL_HOST_DEVICE inline std::size_t padding_at(const void* address, std::size_t alignment) noexcept
{
  return (0 - reinterpret_cast<std::uintptr_t>(address)) & (alignment - 1);
}

// Huge if `address` is below `start`.
[[nodiscard]] _CCCL_HOST_DEVICE inline std::size_t offset_from(const void* start, const void* address) noexcept
{
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
}

template <class Word>
[[nodiscard]] _CCCL_HOST_DEVICE unsigned count_of_bits(Word word) noexcept
{
  return static_cast<unsigned>(::cuda::std::popcount(word));
}

template <class Word>
[[nodiscard]] _CCCL_HOST_DEVICE unsigned lowest_bit(Word word) noexcept
{
  return static_cast<unsigned>(::cuda::std::countr_zero(word));
}

template <class Word>
[[nodiscard]] _CCCL_HOST_DEVICE unsigned highest_bit(Word word) noexcept
{
  return static_cast<unsigned>(8 * sizeof(Word) - 1) - static_cast<unsigned>(::cuda::std::countl_zero(word));
}

// For 1 to 32 bits.
[[nodiscard]] _CCCL_HOST_DEVICE constexpr unsigned low_bits(unsigned count) noexcept
{
  return ~0U >> (32 - count);
}

// The position of the set bit that has `rank` others below it.
template <class Word>
[[nodiscard]] _CCCL_HOST_DEVICE unsigned nth_bit(Word word, unsigned rank) noexcept
{
  unsigned position = 0;
  for (unsigned width = 4 * sizeof(Word); width != 0; width /= 2)
  {
    const unsigned below = count_of_bits((word >> position) & ((Word{1} << width) - 1));
    if (rank >= below)
    {
      rank -= below;
      position += width;
    }
  }
  return position;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
