// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Units of memory.

#pragma once

#include <cstddef>
#include <cstdint>

namespace test
{

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;
inline constexpr std::size_t gib = 1024 * mib;

inline bool is_aligned(const void* address, std::size_t alignment)
{
  return reinterpret_cast<std::uintptr_t>(address) % alignment == 0;
}

} // namespace test
