// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Reads CCCL_ASYNC_MODE.

#pragma once

#include <cuda/__cccl_async/config.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

enum class mode : unsigned char
{
  automatic, // A driver pool where the device has them.
  sync // cudaMalloc everywhere.
};

// Without the spaces, quotes and line ends that shells, editors and env files leave round a value.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline std::string_view trimmed(std::string_view text) noexcept
{
  constexpr std::string_view padding = " \t\r\n\"'";
  const std::size_t first            = text.find_first_not_of(padding);
  if (first == std::string_view::npos)
  {
    return {};
  }
  return {text.data() + first, text.find_last_not_of(padding) - first + 1};
}

// Compares in any case, and in any locale.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline bool spells(std::string_view text,
                                                             std::string_view lower_case) noexcept
{
  if (text.size() != lower_case.size())
  {
    return false;
  }
  for (std::size_t i = 0; i < text.size(); ++i)
  {
    const int letter = text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i];
    if (letter != lower_case[i])
    {
      return false;
    }
  }
  return true;
}

// A value that cannot be read is reported on stderr rather than thrown: it is no reason to stop someone's program.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline mode mode_from_environment() noexcept
{
  const char* const value     = std::getenv("CCCL_ASYNC_MODE");
  const std::string_view word = trimmed(value != nullptr ? value : "");
  if (spells(word, "sync"))
  {
    return mode::sync;
  }
  if (!word.empty() && !spells(word, "auto"))
  {
    std::fprintf(stderr, "cccl-async: CCCL_ASYNC_MODE is \"%s\", but must be \"auto\" or \"sync\". Using \"auto\".\n",
                 value);
  }
  return mode::automatic;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
