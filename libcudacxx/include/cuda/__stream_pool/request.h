// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What an allocation asks for, what it gets, and the words for a refusal.

#pragma once

#include <cuda/__cccl_async/context_stamp.h>
#include <cuda/__cccl_async/message.h>

#include <cstddef>
#include <cstdint>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// The driver aligns every allocation to this.
inline constexpr std::size_t driver_alignment = 256;

// How much memory with the driver's alignment is sure to hold `bytes` with another.
[[nodiscard]] constexpr std::size_t padded_for(std::size_t bytes, std::size_t alignment) noexcept
{
  return bytes + (alignment > driver_alignment ? alignment - driver_alignment : 0);
}

[[nodiscard]] inline char* aligned_up(void* address, std::size_t alignment) noexcept
{
  return static_cast<char*>(address) + ((0 - reinterpret_cast<std::uintptr_t>(address)) & (alignment - 1));
}

enum class refusal : unsigned char
{
  none,
  cuda_error,
  size_overflow,
  bad_alignment,
  other_device,
  capture_without_pools,
  strict_fallback,
  strict_exhausted,
  strict_backlog,
  unfit_default_resource,
  unfit_upstream,
  circular_upstream,
  synchronous_upstream
};

struct request
{
  // No device has this much, and rounding or padding up to it cannot wrap.
  static constexpr std::size_t too_large = SIZE_MAX / 4;

  std::size_t count;
  std::size_t element_bytes;
  std::size_t alignment;

  // Saturates.
  [[nodiscard]] constexpr std::size_t bytes() const noexcept
  {
    return count < too_large / element_bytes ? count * element_bytes : too_large;
  }

  [[nodiscard]] constexpr bool has_valid_alignment() const noexcept
  {
    return alignment != 0 && (alignment & (alignment - 1)) == 0 && alignment < too_large;
  }

  // What is wrong with the request itself.
  [[nodiscard]] constexpr refusal flaw() const noexcept
  {
    if (!has_valid_alignment())
    {
      return refusal::bad_alignment;
    }
    return bytes() == too_large ? refusal::size_overflow : refusal::none;
  }
};

// How memory was allocated, and so how it must be freed.
enum class origin : unsigned char
{
  driver_pool,
  graph, // Under capture: an allocation node, unless it has a lender.
  cuda_malloc,
  upstream
};

class upstream;

// Memory as the driver or an upstream gave it.
struct allocation
{
  std::size_t bytes = 0; // With what rounding and alignment added.
  context_stamp home; // Of the stream that asked. A green context counts as the primary one, of which it is a part.
  void* base       = nullptr;
  origin from      = origin::driver_pool;
  upstream* lender = nullptr; // Held until the memory is written off.

  [[nodiscard]] bool is_node() const noexcept
  {
    return from == origin::graph && lender == nullptr;
  }
};

// The pool does not throw: Thrust and libcu++ each turn a refusal into the exception that their users catch.
struct outcome
{
  static constexpr std::size_t unknown = SIZE_MAX;

  void* address      = nullptr;
  refusal reason     = refusal::none;
  cudaError_t status = cudaSuccess;

  // What was there, if a pool refused.
  int device                 = -1;
  std::size_t free_bytes     = unknown;
  std::size_t reserved_bytes = 0;

  [[nodiscard]] constexpr bool ok() const noexcept
  {
    return reason == refusal::none;
  }

  [[nodiscard]] constexpr bool is_settled() const noexcept
  {
    return address != nullptr || !ok();
  }
};

[[nodiscard]] inline const char* reason_text(const outcome& result) noexcept
{
  switch (result.reason)
  {
    case refusal::size_overflow:
      return "the size overflows";
    case refusal::other_device:
      return "the stream belongs to another device than the memory";
    case refusal::capture_without_pools:
      return "a capturing stream needs memory pools, and the device has none or CCCL_ASYNC_MODE is sync; attach a "
             "cuda::mr::workspace to the policy";
    case refusal::strict_fallback:
      return "the pool is strict, and would have to use cudaMalloc, whose free waits";
    case refusal::strict_exhausted:
      return "out of memory, and the pool is strict, so it does not wait for queued frees";
    case refusal::strict_backlog:
      return "the pool is strict, and would have to wait to release blocks that no stream could free; call trim()";
    case refusal::unfit_default_resource:
      return "the device's default resource returned null, or memory that is not aligned";
    case refusal::unfit_upstream:
      return "the pool's upstream returned null, or memory that is not aligned to 256 bytes";
    case refusal::circular_upstream:
      return "the pool's upstream takes its memory from this same pool";
    case refusal::synchronous_upstream:
      return "the pool's upstream is synchronous, so its free waits, which a capture or a strict pool forbids";
    default:
      return runtime::error_text(result.status);
  }
}

// "cannot allocate 12.0 GiB of `purpose` on device 0 (3.1 GiB free, pool holds 0 B): out of memory"
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline message describe_failure(const request& asked, const char* purpose,
                                                                          const outcome& result) noexcept
{
  const message size    = asked.bytes() == request::too_large
                            ? formatted("%zu x %zu bytes", asked.count, asked.element_bytes)
                            : size_text(asked.bytes());
  const message device  = result.device >= 0 ? formatted(" on device %d", result.device) : message{};
  const message figures = result.free_bytes != outcome::unknown
                            ? formatted(" (%s free, pool holds %s)", size_text(result.free_bytes).data(),
                                        size_text(result.reserved_bytes).data())
                            : message{};
  const message reason  = result.reason == refusal::bad_alignment
                            ? formatted("the alignment, %zu, is not a power of two below 2^62", asked.alignment)
                            : formatted("%s", reason_text(result));
  return formatted("cannot allocate %s of %s%s%s: %s", size.data(), purpose, device.data(), figures.data(),
                   reason.data());
}

// A pool can fail where cudaMalloc works: it reserves address space of twice the device's memory, and grows in
// coarser steps.
[[nodiscard]] inline bool pool_is_unavailable(cudaError_t status) noexcept
{
  return status == cudaErrorMemoryAllocation || status == cudaErrorNotSupported;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
