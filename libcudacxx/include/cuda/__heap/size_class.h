// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The sizes that a heap rounds small blocks up to: steps of 16 bytes up to 128, and then four to each doubling.

#pragma once

#include <cuda/__kernel_memory/bits.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

inline constexpr unsigned size_count = 32; // Up to 8 KiB.

// Each size has a second class for blocks that are tagged, so that a slab's class tells its blocks' tag.
inline constexpr unsigned class_count = 2 * size_count;

[[nodiscard]] _CCCL_HOST_DEVICE constexpr unsigned class_bytes(unsigned size_class) noexcept
{
  const unsigned size = size_class % size_count;
  return size < 4 ? 16 * (size + 1) : (5 + size % 4) << (size / 4 + 3);
}

// For 1 byte or more. If `bytes` is a multiple of a power of two, so is its class: that is how blocks get aligned.
[[nodiscard]] _CCCL_HOST_DEVICE inline unsigned class_for(unsigned bytes) noexcept
{
  const unsigned order = highest_bit((bytes - 1) | 64U);
  return 4 * (order - 6) + ((bytes - 1) >> (order - 2));
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
