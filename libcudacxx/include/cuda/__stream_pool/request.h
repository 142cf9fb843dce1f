// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What an allocation asks for, and how it turns out.

#pragma once

#include <cuda/__cccl_async/runtime.h>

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
  unfit_default_resource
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

class pool;

// The pool does not throw: Thrust and libcu++ each turn a refusal into the exception that their users catch.
struct outcome
{
  void* address      = nullptr;
  refusal reason     = refusal::none;
  cudaError_t status = cudaSuccess;
  pool* refused_by   = nullptr; // Null if the failure came before a pool was found.

  [[nodiscard]] constexpr bool ok() const noexcept
  {
    return reason == refusal::none;
  }
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
