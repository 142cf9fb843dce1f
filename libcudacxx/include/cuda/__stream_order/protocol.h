// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Detects what an allocator or a memory resource offers.
//
// By structure alone: libcu++'s concepts are experimental in 3.0, and later releases drop Thrust's allocator traits.

#pragma once

#include <cuda/__stream_order/stream_argument.h>

#include <cstddef>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::stream_order
{

template <template <class> class Expression, class X, class = void>
inline constexpr bool offers = false;

template <template <class> class Expression, class X>
inline constexpr bool offers<Expression, X, std::void_t<Expression<X>>> = true;

// Values for unevaluated calls. Not literals, since 0 would convert to a stream or a pointer.
template <class T>
T& an() noexcept;

template <class A>
using value_type_of = typename A::value_type;

template <class A, class = void>
struct allocator_pointer
{};

template <class A>
struct allocator_pointer<A, std::void_t<value_type_of<A>>>
{
  template <class B>
  static typename B::pointer choose(int);
  template <class B>
  static value_type_of<B>* choose(long);

  using type = decltype(choose<A>(0));
};

template <class A>
using pointer_of = typename allocator_pointer<A>::type;

// Allocators have a value_type, and count elements. An allocate_async that returns something other than their pointer,
// such as a future, is not this protocol's.

template <class A>
using allocate_elements = decltype(an<A>().allocate(an<const std::size_t>()));

template <class A>
using deallocate_elements = decltype(an<A>().deallocate(an<pointer_of<A>>(), an<const std::size_t>()));

template <class A>
using allocate_elements_async = std::enable_if_t<
  std::is_convertible_v<decltype(an<A>().allocate_async(an<const std::size_t>(), an<native_stream>())), pointer_of<A>>>;

template <class A>
using deallocate_elements_async =
  decltype(an<A>().deallocate_async(an<pointer_of<A>>(), an<const std::size_t>(), an<native_stream>()));

// Resources have no value_type, and count bytes. CCCL 3.0 puts the stream last, and later releases put it first.

template <class R>
using allocate_stream_last =
  decltype(an<R>().allocate_async(an<const std::size_t>(), an<const std::size_t>(), an<native_stream>()));

template <class R>
using deallocate_stream_last = decltype(an<R>().deallocate_async(an<void*>(), an<const std::size_t>(),
                                                                 an<const std::size_t>(), an<native_stream>()));

template <class R>
using allocate_stream_first =
  decltype(an<R>().allocate(an<native_stream>(), an<const std::size_t>(), an<const std::size_t>()));

template <class R>
using deallocate_stream_first =
  decltype(an<R>().deallocate(an<native_stream>(), an<void*>(), an<const std::size_t>(), an<const std::size_t>()));

template <class R>
using allocate_sync_suffixed = decltype(an<R>().allocate_sync(an<const std::size_t>(), an<const std::size_t>()));

template <class R>
using deallocate_sync_suffixed =
  decltype(an<R>().deallocate_sync(an<void*>(), an<const std::size_t>(), an<const std::size_t>()));

template <class R>
using allocate_sync_plain = decltype(an<R>().allocate(an<const std::size_t>(), an<const std::size_t>()));

template <class R>
using deallocate_sync_plain =
  decltype(an<R>().deallocate(an<void*>(), an<const std::size_t>(), an<const std::size_t>()));

// Apart, so that an allocator whose members are forwarding templates is never instantiated with a resource's arguments.
template <class A>
struct allocator_protocol
{
  static constexpr bool is_allocator      = true;
  static constexpr bool allocates_async   = offers<allocate_elements_async, A>;
  static constexpr bool deallocates_async = offers<deallocate_elements_async, A>;
  static constexpr bool is_synchronous    = offers<allocate_elements, A> && offers<deallocate_elements, A>;
};

template <class R>
struct resource_protocol
{
  static constexpr bool is_allocator      = false;
  static constexpr bool allocates_async   = offers<allocate_stream_first, R> || offers<allocate_stream_last, R>;
  static constexpr bool deallocates_async = offers<deallocate_stream_first, R> || offers<deallocate_stream_last, R>;
  static constexpr bool is_synchronous    = (offers<allocate_sync_suffixed, R> && offers<deallocate_sync_suffixed, R>)
                                            || (offers<allocate_sync_plain, R> && offers<deallocate_sync_plain, R>);
};

template <class X,
          class Kind = std::conditional_t<offers<value_type_of, X>, allocator_protocol<X>, resource_protocol<X>>>
struct protocol : Kind
{
  static constexpr bool is_stream_ordered = Kind::allocates_async && Kind::deallocates_async;

  // Half a pair, with no synchronous pair to fall back on.
  static constexpr bool is_incomplete = Kind::allocates_async != Kind::deallocates_async && !Kind::is_synchronous;

  static constexpr bool is_synchronous_allocator = Kind::is_allocator && Kind::is_synchronous;
  static constexpr bool is_only_synchronous_resource =
    !Kind::is_allocator && Kind::is_synchronous && !is_stream_ordered;
};

template <class X>
constexpr void require_whole_pair() noexcept
{
  using offered = protocol<X>;
  static_assert(!(offered::is_incomplete && offered::is_allocator && offered::allocates_async),
                "This allocator has allocate_async(n, stream), but lacks deallocate_async(p, n, stream).");
  static_assert(
    !(offered::is_incomplete && offered::is_allocator && offered::deallocates_async),
    "This allocator has deallocate_async(p, n, stream), but lacks allocate_async(n, stream) that returns its pointer.");
  static_assert(!(offered::is_incomplete && !offered::is_allocator && offered::allocates_async),
                "This resource allocates on a stream, but lacks deallocate(stream, p, bytes, alignment) or "
                "deallocate_async(p, bytes, alignment, stream).");
  static_assert(!(offered::is_incomplete && !offered::is_allocator && offered::deallocates_async),
                "This resource deallocates on a stream, but lacks allocate(stream, bytes, alignment) or "
                "allocate_async(bytes, alignment, stream).");
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::stream_order
