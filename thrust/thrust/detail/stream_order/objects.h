// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Storage for objects of any type, in stream order, from an allocator or a resource, or a pointer to either.
// One that is only synchronous is called at once.

#pragma once

#include <thrust/detail/stream_order/allocator_calls.h>
#include <thrust/system/detail/bad_alloc.h>

#include <cuda/__cccl_async/config.h>

#include <array>
#include <cstdint>
#include <cstdio>

THRUST_NAMESPACE_BEGIN
namespace detail::stream_order
{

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

template <class Fancy>
using get_address = decltype(an<Fancy>().get());

// Not raw_pointer_cast: its header includes the policies' headers, which include this one.
template <class Pointer>
constexpr auto* raw_address(Pointer pointer) noexcept
{
  if constexpr (::std::is_pointer_v<Pointer>)
  {
    return pointer;
  }
  else if constexpr (offers<get_address, Pointer>)
  {
    return stream_order::raw_address(pointer.get());
  }
  else
  {
    return stream_order::raw_address(pointer.operator->());
  }
}

template <class X>
constexpr auto& dereferenced(X& source) noexcept
{
  if constexpr (::std::is_pointer_v<X>)
  {
    return *source;
  }
  else
  {
    return source;
  }
}

template <class A>
constexpr ::std::size_t elements_for(::std::size_t bytes) noexcept
{
  return (bytes + sizeof(value_type_of<A>) - 1) / sizeof(value_type_of<A>);
}

template <class X>
[[nodiscard]] void* allocate_bytes(X& source, ::std::size_t bytes, [[maybe_unused]] ::std::size_t alignment,
                                   [[maybe_unused]] native_stream stream)
{
  if constexpr (protocol<X>::is_allocator)
  {
    return stream_order::raw_address(
      stream_order::allocate_async(source, stream_order::elements_for<X>(bytes), stream));
  }
  else if constexpr (protocol<X>::is_only_synchronous_resource && offers<allocate_sync_suffixed, X>)
  {
    return stream_order::raw_address(source.allocate_sync(bytes, alignment));
  }
  else if constexpr (protocol<X>::is_only_synchronous_resource)
  {
    return stream_order::raw_address(source.allocate(bytes, alignment));
  }
  else if constexpr (offers<allocate_stream_first, X>)
  {
    return stream_order::raw_address(source.allocate(stream, bytes, alignment));
  }
  else
  {
    return stream_order::raw_address(source.allocate_async(bytes, alignment, stream));
  }
}

template <class X>
void deallocate_from_resource(X& source, void* address, ::std::size_t bytes, ::std::size_t alignment,
                              [[maybe_unused]] native_stream stream) noexcept
try
{
  if constexpr (protocol<X>::is_only_synchronous_resource && offers<deallocate_sync_suffixed, X>)
  {
    source.deallocate_sync(address, bytes, alignment);
  }
  else if constexpr (protocol<X>::is_only_synchronous_resource)
  {
    source.deallocate(address, bytes, alignment);
  }
  else if constexpr (offers<deallocate_stream_first, X>)
  {
    source.deallocate(stream, address, bytes, alignment);
  }
  else
  {
    source.deallocate_async(address, bytes, alignment, stream);
  }
}
catch (...) // NOLINT(bugprone-empty-catch): freeing never throws.
{}

template <class X>
void deallocate_bytes(X& source, void* address, ::std::size_t bytes, [[maybe_unused]] ::std::size_t alignment,
                      native_stream stream) noexcept
{
  if constexpr (protocol<X>::is_allocator)
  {
    stream_order::deallocate_async(source, pointer_of<X>(static_cast<value_type_of<X>*>(address)),
                                   stream_order::elements_for<X>(bytes), stream);
  }
  else
  {
    stream_order::deallocate_from_resource(source, address, bytes, alignment, stream);
  }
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
