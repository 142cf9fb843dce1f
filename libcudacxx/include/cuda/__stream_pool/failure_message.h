// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Puts a refused allocation into words: what was asked, and what was there.

#pragma once

#include <cuda/__stream_pool/pool.h>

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

// " on device 0 (3.1 GiB free, pool holds 0 B)", or as much of it as can be found out.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline message device_text(pool& owner) noexcept
{
  const relaxed_capture_scope relaxed;
  const device_memory& memory = owner.memory();
  const std::size_t held      = memory.has_pool() ? memory.reserved_bytes() : owner.cached_bytes();
  std::size_t free_bytes      = 0;
  if (memory.free_bytes(free_bytes) != cudaSuccess)
  {
    return formatted(" on device %d", memory.device());
  }
  return formatted(" on device %d (%s free, pool holds %s)", memory.device(), size_text(free_bytes).data(),
                   size_text(held).data());
}

[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline message reason_text(const request& asked,
                                                                     const outcome& result) noexcept
{
  const char* reason = "";
  switch (result.reason)
  {
    case refusal::bad_alignment:
      return formatted("the alignment, %zu, is not a power of two below 2^62", asked.alignment);
    case refusal::size_overflow:
      reason = "the size overflows";
      break;
    case refusal::other_device:
      reason = "the stream belongs to another device than the pool";
      break;
    case refusal::capture_without_pools:
      reason = "a capturing stream needs memory pools, and the device has none or CCCL_ASYNC_MODE is sync; attach an "
               "allocator with preallocated storage to the policy";
      break;
    case refusal::cuda_error:
    case refusal::none:
      reason = runtime::error_text(result.status);
      break;
  }
  return formatted("%s", reason);
}

[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline message describe_failure(const request& asked, const char* purpose,
                                                                          const outcome& result) noexcept
{
  const auto size = asked.bytes() == request::too_large ? formatted("%zu x %zu bytes", asked.count, asked.element_bytes)
                                                        : size_text(asked.bytes());
  const auto where = result.refused_by != nullptr ? device_text(*result.refused_by) : message{};
  return formatted("cannot allocate %s of %s%s: %s", size.data(), purpose, where.data(),
                   reason_text(asked, result).data());
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
