// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Bytes in stream order, from an allocator or a resource in any spelling. One that is only synchronous is called at
// once.

#pragma once

#include <cuda/__stream_order/allocator_calls.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::stream_order
{
inline namespace CCCL_ASYNC_DETAIL_EXCEPTION_MODE
{

template <class Fancy>
using get_address = decltype(an<Fancy>().get());

template <class Pointer>
constexpr auto* raw_address(Pointer pointer) noexcept
{
  if constexpr (std::is_pointer_v<Pointer>)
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
  if constexpr (std::is_pointer_v<X>)
  {
    return *source;
  }
  else
  {
    return source;
  }
}

template <class A>
constexpr std::size_t elements_for(std::size_t bytes) noexcept
{
  return (bytes + sizeof(value_type_of<A>) - 1) / sizeof(value_type_of<A>);
}

template <class X>
[[nodiscard]] void* allocate_bytes(X& source, std::size_t bytes, [[maybe_unused]] std::size_t alignment,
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
void deallocate_from_resource(X& source, void* address, std::size_t bytes, std::size_t alignment,
                              [[maybe_unused]] native_stream stream) noexcept
{
  CCCL_ASYNC_DETAIL_TRY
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
  CCCL_ASYNC_DETAIL_CATCH_ALL {} // NOLINT(bugprone-empty-catch): freeing never throws.
}

template <class X>
void deallocate_bytes(X& source, void* address, std::size_t bytes, [[maybe_unused]] std::size_t alignment,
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

} // namespace CCCL_ASYNC_DETAIL_EXCEPTION_MODE
} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::stream_order
