// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Reads CCCL_ASYNC_MODE.

#pragma once

#include <cuda/__cccl_async/config.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

enum class mode : unsigned char
{
  automatic, // A driver pool where the device has them.
  sync // cudaMalloc everywhere.
};

// Whether `value` is the word in any case and locale, among the spaces, quotes and line ends that shells, editors and
// env files leave round it.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline bool spells(const char* value, const char* lower_case) noexcept
{
  constexpr const char* padding = " \t\r\n\"'";
  value += std::strspn(value, padding);
  for (; *lower_case != 0; ++lower_case, ++value)
  {
    if (*value != *lower_case && *value != *lower_case - 'a' + 'A')
    {
      return false;
    }
  }
  return value[std::strspn(value, padding)] == 0;
}

// A value that cannot be read is reported on stderr rather than thrown: it is no reason to stop someone's program.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline mode mode_from_environment() noexcept
{
  const char* const value = std::getenv("CCCL_ASYNC_MODE");
  if (value != nullptr && spells(value, "sync"))
  {
    return mode::sync;
  }
  if (value != nullptr && !spells(value, "") && !spells(value, "auto"))
  {
    std::fprintf(stderr, "cccl-async: CCCL_ASYNC_MODE is \"%s\", but must be \"auto\" or \"sync\". Using \"auto\".\n",
                 value);
  }
  return mode::automatic;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
