// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a heap knows of a slab, in one word.

#pragma once

#include <cuda/__heap/layout.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

inline constexpr unsigned turn_period = 1U << 19; // More than a GPU has threads running.

// From the top: the slab's class, a label while a dealer has some of its slots left, and how many slots are spoken for.
// The dealer's count among those. Threads add to the count first and look afterwards, so it may be too high for a
// moment, also in a slab of another class or of none. Whoever added too much takes it off again.
struct slab_word
{
  std::uint64_t value;

  [[nodiscard]] _CCCL_HOST_DEVICE static std::uint64_t empty_of(unsigned size_class) noexcept
  {
    return std::uint64_t{size_class + 1} << 56;
  }

  // For the slab that is a dealer's `turn`th.
  [[nodiscard]] _CCCL_HOST_DEVICE static std::uint64_t label_of(unsigned dealer_number, unsigned turn) noexcept
  {
    return std::uint64_t{1U << 23 | dealer_number << 19 | turn % turn_period} << 32;
  }

  // `none` if the pages are not a slab.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned size_class() const noexcept
  {
    return static_cast<unsigned>(value >> 56) - 1;
  }

  // 0 if it has none.
  [[nodiscard]] _CCCL_HOST_DEVICE std::uint64_t label() const noexcept
  {
    return value & std::uint64_t{low_bits(24)} << 32;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned dealer_number() const noexcept
  {
    return static_cast<unsigned>(value >> 51) & low_bits(4);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned count() const noexcept
  {
    return static_cast<unsigned>(value);
  }
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
