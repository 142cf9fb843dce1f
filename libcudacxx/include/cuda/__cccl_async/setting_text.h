// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Reads words and sizes as people type them, in any locale.

#pragma once

#include <cuda/__cccl_async/config.h>

#include <cstddef>
#include <cstring>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

inline constexpr const char* accepted_sizes = "a size such as 1048576, 512M, 512 MiB, 2g or 1.5GB, or a share of the "
                                              "device up to 100%, such as 10%";

// Skips what shells, editors and env files leave round a value: spaces, quotes, line ends, and the bytes of UTF-8's
// no-break space and byte-order mark.
[[nodiscard]] inline const char* skip_padding(const char* text) noexcept
{
  return text + std::strspn(text, " \t\r\n\"'\xC2\xA0\xEF\xBB\xBF");
}

[[nodiscard]] inline int in_lower_case(char letter) noexcept
{
  return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

// Whether `text` is one of `words`, which are in lower case and separated by '|'. A word may be empty.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline bool spells(const char* text, const char* words) noexcept
{
  text = skip_padding(text);
  for (;; ++words)
  {
    const std::size_t length = std::strcspn(words, "|");
    std::size_t matched      = 0;
    while (matched < length && in_lower_case(text[matched]) == words[matched])
    {
      ++matched;
    }
    if (matched == length && *skip_padding(text + length) == 0)
    {
      return true;
    }
    words += length;
    if (*words == 0)
    {
      return false;
    }
  }
}

// Every unit is a power of 1,024, as in the sizes of GPUs. A percentage is of `whole`. On failure `bytes` is unchanged.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline bool read_size(const char* text, std::size_t whole,
                                                                std::size_t& bytes) noexcept
{
  double number   = 0;
  double divisor  = 1;
  bool has_digits = false;
  bool has_point  = false;
  for (text = skip_padding(text); (*text >= '0' && *text <= '9') || (*text == '.' && !has_point); ++text)
  {
    if (*text == '.')
    {
      has_point = true;
      continue;
    }
    number = (number * 10) + (*text - '0');
    divisor *= has_point ? 10 : 1;
    has_digits = true;
  }

  text                        = skip_padding(text);
  constexpr const char* units = "kmgt";
  const char* const unit      = *text != 0 ? std::strchr(units, in_lower_case(*text)) : nullptr;
  if (unit != nullptr && spells(text + 1, "|b|i|ib"))
  {
    number *= static_cast<double>(1024ULL << (10 * (unit - units)));
  }
  else if (spells(text, "%") && number <= 100 * divisor)
  {
    number *= static_cast<double>(whole);
    divisor *= 100;
  }
  else if (!spells(text, "|b|byte|bytes") || (has_point && number != 0)) // "0.5" was hardly meant as bytes.
  {
    return false;
  }
  if (!has_digits || !(number / divisor < 0x1p63))
  {
    return false;
  }
  bytes = static_cast<std::size_t>(number / divisor);
  return true;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
