// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// thrust::allocator_traits: the standard allocator interface, with allocation in stream order.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/detail/stream_order/traits_members.h>

#include <cuda/__cccl_async/config.h>

#if CCCL_ASYNC_DETAIL_HAS_THRUST_ALLOCATOR_TRAITS
#  include <thrust/detail/allocator/allocator_traits.h>
#else
#  include <cuda/std/__memory/allocator_traits.h>
#endif

THRUST_NAMESPACE_BEGIN
namespace detail::stream_order
{

// The traits that the base's own containers use.
template <class Allocator>
#if CCCL_ASYNC_DETAIL_HAS_THRUST_ALLOCATOR_TRAITS
using base_traits = detail::allocator_traits<Allocator>;
#else
using base_traits = ::cuda::std::allocator_traits<Allocator>;
#endif

} // namespace detail::stream_order

// Whether `Allocator` has both allocate_async(n, stream) and deallocate_async(p, n, stream).
template <class Allocator>
inline constexpr bool is_stream_ordered_allocator_v =
  ::cccl_async::stream_order::protocol<::std::remove_reference_t<Allocator>>::is_allocator
  && ::cccl_async::stream_order::protocol<::std::remove_reference_t<Allocator>>::is_stream_ordered;

template <class Allocator>
struct is_stream_ordered_allocator : ::std::bool_constant<is_stream_ordered_allocator_v<Allocator>>
{};

// Adds allocate_async(a, n, stream) and deallocate_async(a, p, n, stream). For an allocator that is not stream-ordered
// they call allocate(n) and deallocate(p, n) at once, and ignore the stream.
template <class Allocator>
struct allocator_traits : detail::stream_order::base_traits<Allocator>
{
  using allocator_type = Allocator;
  using pointer        = typename detail::stream_order::base_traits<Allocator>::pointer;
  using size_type      = typename detail::stream_order::base_traits<Allocator>::size_type;

  template <class U>
  using rebind_traits =
    allocator_traits<typename detail::stream_order::base_traits<Allocator>::template rebind_alloc<U>>;

  CCCL_ASYNC_DETAIL_STREAM_ORDERED_TRAITS()
};

THRUST_NAMESPACE_END
