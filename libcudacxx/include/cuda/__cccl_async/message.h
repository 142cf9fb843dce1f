// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Text for errors and logs.

#pragma once

#include <cuda/__cccl_async/config.h>

#include <array>
#include <cstdarg>
#include <cstdio>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Fixed storage, because the host may be out of memory too.
using message = std::array<char, 400>;

[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline message
formatted(const char* format, ...) noexcept // NOLINT(modernize-avoid-variadic-functions): compiles once.
{
  message text;
  std::va_list arguments;
  va_start(arguments, format);
  const int length = std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  return length >= 0 ? text : message{};
}

[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline message size_text(std::size_t bytes) noexcept
{
  if (bytes < 1024)
  {
    return formatted("%zu B", bytes);
  }
  const char* prefix = "KMGTPE";
  double value       = static_cast<double>(bytes) / 1024;
  for (; value >= 1024; ++prefix)
  {
    value /= 1024;
  }
  return formatted("%.1f %ciB", value, *prefix);
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
