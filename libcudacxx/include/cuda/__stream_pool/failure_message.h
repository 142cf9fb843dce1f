// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Puts a refused allocation into words: what was asked, and what was there.

#pragma once

#include <cuda/__stream_pool/pool.h>

#include <array>
#include <cstdio>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Fixed storage, because the host may be out of memory too.
using message = std::array<char, 400>;

template <std::size_t Size = message{}.size(), class... Args>
[[nodiscard]] std::array<char, Size> formatted(const char* format, Args... args) noexcept
{
  std::array<char, Size> text{};
  return std::snprintf(text.data(), Size, format, args...) >= 0 ? text : std::array<char, Size>{};
}

[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline std::array<char, 64> size_text(std::size_t bytes) noexcept
{
  if (bytes < 1024)
  {
    return formatted<64>("%zu B", bytes);
  }
  const char* prefix = "KMGTPE";
  double value       = static_cast<double>(bytes) / 1024;
  for (; value >= 1024; ++prefix)
  {
    value /= 1024;
  }
  return formatted<64>("%.1f %ciB", value, *prefix);
}

// " on device 0 (3.1 GiB free, pool holds 0 B)", or as much of it as can be found out.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline std::array<char, 192> device_text(pool& owner) noexcept
{
  const relaxed_capture_scope relaxed;
  const device_memory& memory = owner.memory();
  const std::size_t held      = memory.has_pool() ? memory.reserved_bytes() : owner.cached_bytes();
  std::size_t free_bytes      = 0;
  if (memory.free_bytes(free_bytes) != cudaSuccess)
  {
    return formatted<192>(" on device %d", memory.device());
  }
  return formatted<192>(" on device %d (%s free, pool holds %s)", memory.device(), size_text(free_bytes).data(),
                        size_text(held).data());
}

[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline std::array<char, 192> reason_text(const request& asked,
                                                                                   const outcome& result) noexcept
{
  const char* reason = "";
  switch (result.reason)
  {
    case refusal::bad_alignment:
      return formatted<192>("the alignment, %zu, is not a power of two below 2^62", asked.alignment);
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
  return formatted<192>("%s", reason);
}

[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline message describe_failure(const request& asked, const char* purpose,
                                                                          const outcome& result) noexcept
{
  const auto size  = asked.bytes() == request::too_large
                       ? formatted<64>("%zu x %zu bytes", asked.count, asked.element_bytes)
                       : size_text(asked.bytes());
  const auto where = result.refused_by != nullptr ? device_text(*result.refused_by) : std::array<char, 192>{};
  return formatted("cannot allocate %s of %s%s: %s", size.data(), purpose, where.data(),
                   reason_text(asked, result).data());
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
