// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The stream-ordered pair for any allocator: its own, or else its synchronous pair.

#pragma once

#include <thrust/detail/stream_order/protocol.h>

THRUST_NAMESPACE_BEGIN
namespace detail::stream_order
{

template <class A, class Size>
[[nodiscard]] pointer_of<A> allocate_async(A& allocator, Size count, [[maybe_unused]] native_stream stream)
{
  stream_order::require_whole_pair<A>();
  if constexpr (protocol<A>::is_stream_ordered || protocol<A>::is_incomplete)
  {
    return allocator.allocate_async(count, stream);
  }
  else
  {
    return allocator.allocate(count);
  }
}

// Swallows what the allocator throws. Callers are destructors, where it would end the program.
template <class A, class Size>
void deallocate_async(A& allocator, pointer_of<A> address, Size count, [[maybe_unused]] native_stream stream) noexcept
{
  stream_order::require_whole_pair<A>();
  try
  {
    if constexpr (protocol<A>::is_stream_ordered)
    {
      allocator.deallocate_async(address, count, stream);
    }
    else if constexpr (!protocol<A>::is_incomplete)
    {
      allocator.deallocate(address, count);
    }
  }
  catch (...) // NOLINT(bugprone-empty-catch)
  {}
}

} // namespace detail::stream_order
THRUST_NAMESPACE_END

// The members that make a traits class stream-ordered. A macro, because the base's class takes it as one inserted line.
#define CCCL_ASYNC_DETAIL_STREAM_ORDERED_TRAITS()                                                                      \
  template <class = void>                                                                                              \
  [[nodiscard]] static pointer allocate_async(allocator_type& allocator, size_type count,                              \
                                              THRUST_NS_QUALIFIER::detail::stream_order::stream_argument stream)       \
  {                                                                                                                    \
    return THRUST_NS_QUALIFIER::detail::stream_order::allocate_async(allocator, count, stream.get());                  \
  }                                                                                                                    \
  template <class = void>                                                                                              \
  static void deallocate_async(allocator_type& allocator, pointer address, size_type count,                            \
                               THRUST_NS_QUALIFIER::detail::stream_order::stream_argument stream) noexcept             \
  {                                                                                                                    \
    THRUST_NS_QUALIFIER::detail::stream_order::deallocate_async(allocator, address, count, stream.get());              \
  }
