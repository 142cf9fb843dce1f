// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Puts a refused allocation into words: what was asked, and what was there.

#pragma once

#include <cuda/__cccl_async/message.h>
#include <cuda/__stream_pool/pool.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// " on device 0 (3.1 GiB free, pool holds 0 B)", or as much of it as can be found out.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline message device_text(pool& owner) noexcept
{
  const relaxed_capture_scope relaxed;
  const device_memory& memory = owner.memory();
  std::size_t free_bytes      = 0;
  if (memory.free_bytes(free_bytes) != cudaSuccess)
  {
    return formatted(" on device %d", memory.device());
  }
  return formatted(" on device %d (%s free, pool holds %s)", memory.device(), size_text(free_bytes).data(),
                   size_text(memory.reserved_bytes()).data());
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
      reason = "the stream belongs to another device than the memory";
      break;
    case refusal::capture_without_pools:
      reason = "a capturing stream needs memory pools, and the device has none or CCCL_ASYNC_MODE is sync; attach a "
               "cuda::mr::workspace to the policy";
      break;
    case refusal::strict_fallback:
      reason = "the pool is strict, and would have to use cudaMalloc, whose free waits";
      break;
    case refusal::strict_exhausted:
      reason = "out of memory, and the pool is strict, so it does not wait for queued frees";
      break;
    case refusal::strict_backlog:
      reason =
        "the pool is strict, and would have to wait to release blocks that were freed under capture; call trim()";
      break;
    case refusal::unfit_default_resource:
      reason = "the device's default resource returned null, or memory that is not aligned";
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
