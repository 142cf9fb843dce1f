// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Surrounds the allocation in a vector's constructor, so that a device_vector of zeroes may skip its fill.

#pragma once

#include <thrust/detail/config.h>

#include <cuda/__cccl_async/config.h>

#include <cstring>
#include <type_traits>

#if THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA
#  include <cuda/__stream_pool/zero_request.h>
#endif

THRUST_NAMESPACE_BEGIN

template <class T>
class device_allocator;

namespace detail
{

// Is given the value to fill with, or nothing for value-initialisation.
template <class Allocator, class = void>
struct CCCL_ASYNC_DETAIL_ABI_TAG zeroed_allocation
{
  template <class... Value>
  explicit zeroed_allocation(const Value&... /*value*/) noexcept
  {}

  [[nodiscard]] bool is_done() const noexcept
  {
    return false;
  }
};

#if THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA
// Not for the per-thread stream. A fill there follows the legacy stream's work, which a wait without one does not
// cover.
template <class T>
struct zeroed_allocation<
  device_allocator<T>,
  ::std::enable_if_t<::std::is_trivially_copyable_v<T>&& ::std::is_trivially_default_constructible_v<T>>>
{
  // Not every type's zero is all zero bytes: a null pointer to a member is not.
  zeroed_allocation() noexcept
      : request(!CCCL_ASYNC_DETAIL_PER_THREAD_UNIT && is_all_zero(initial()))
  {}

  // Only a small scalar is sure to have no padding to read.
  explicit zeroed_allocation(const T& value) noexcept
      : request(!CCCL_ASYNC_DETAIL_PER_THREAD_UNIT && ::std::is_scalar_v<T> && sizeof(T) <= sizeof(double)
                && is_all_zero(value))
  {}

  [[nodiscard]] bool is_done() const noexcept
  {
    return request.fulfil(cudaStreamLegacy);
  }

  static const T& initial() noexcept
  {
    static const T value = T();
    return value;
  }

  static bool is_all_zero(const T& value) noexcept
  {
    const auto* const bytes = &reinterpret_cast<const unsigned char&>(value);
    return bytes[0] == 0 && ::std::memcmp(bytes, bytes + 1, sizeof(T) - 1) == 0;
  }

  ::cccl_async::zero_request request;
};
#endif

} // namespace detail
THRUST_NAMESPACE_END
