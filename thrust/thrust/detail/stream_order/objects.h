// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Storage for objects of any type, in stream order, from an allocator or a resource, or a pointer to either.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/detail/bad_alloc.h>

#include <cuda/__stream_order/bytes.h>

#include <array>
#include <cstdint>
#include <cstdio>

THRUST_NAMESPACE_BEGIN
namespace detail::stream_order
{

using namespace ::cccl_async::stream_order;

// What CUDA's allocations have. Thrust asks for bytes and puts wider types in them, so it must not get less.
inline constexpr ::std::size_t least_alignment = 256;

// A template, since a throw outside one is an error under -fno-exceptions even if it is never called.
template <class = void>
[[noreturn]] CCCL_ASYNC_DETAIL_SLOW_PATH void refuse(::std::size_t count, ::std::size_t size, const char* reason)
{
  ::std::array<char, 200> text{};
  static_cast<void>(
    ::std::snprintf(text.data(), text.size(), "cannot allocate %zu x %zu bytes: %s", count, size, reason));
  throw system::detail::bad_alloc(text.data());
}

template <class T>
inline constexpr ::std::size_t alignment_for = alignof(T) > least_alignment ? alignof(T) : least_alignment;

template <class T, class X>
void deallocate_objects(X& source, T* address, ::std::size_t count, native_stream stream) noexcept
{
  if (address != nullptr)
  {
    stream_order::deallocate_bytes(stream_order::dereferenced(source), const_cast<::std::remove_cv_t<T>*>(address),
                                   count * sizeof(T), alignment_for<T>, stream);
  }
}

// No objects give null, and the source is not asked.
template <class T, class X>
[[nodiscard]] T* allocate_objects(X& source, ::std::size_t count, native_stream stream)
{
  stream_order::require_whole_pair<::std::remove_pointer_t<X>>();
  if (count == 0)
  {
    return nullptr;
  }
  if (count > PTRDIFF_MAX / sizeof(T))
  {
    stream_order::refuse(count, sizeof(T), "the size overflows");
  }
  auto* const address = static_cast<T*>(
    stream_order::allocate_bytes(stream_order::dereferenced(source), count * sizeof(T), alignment_for<T>, stream));
  if (address == nullptr)
  {
    stream_order::refuse(count, sizeof(T), "the allocator returned null");
  }
  // An allocator cannot be told an alignment.
  if (reinterpret_cast<::std::uintptr_t>(address) % alignof(T) != 0)
  {
    stream_order::deallocate_objects(source, address, count, stream);
    stream_order::refuse(count, sizeof(T), "the allocator returned memory that is not aligned for the type");
  }
  return address;
}

} // namespace detail::stream_order
THRUST_NAMESPACE_END
