// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What an iterator's type tells of whether its range may be on the host, and of how it could reach the device.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/iterator/detail/normal_iterator.h>
#include <thrust/iterator/iterator_traits.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/type_traits/is_contiguous_iterator.h>
#include <thrust/type_traits/is_trivially_relocatable.h>
#include <thrust/type_traits/unwrap_contiguous_iterator.h>

#include <cuda/__stream_order/protocol.h>
#include <cuda/std/__memory/addressof.h>

#include <iterator>
#include <type_traits>
#include <vector>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::host_copy
{

template <class Iterator>
using value_of = ::std::remove_cv_t<thrust::detail::it_value_t<Iterator>>;

template <class Iterator>
using jump = decltype(::std::declval<Iterator&>() + 1);

template <class Iterator>
using subscript = decltype(::std::declval<Iterator&>()[1]);

// How libstdc++ marks a deque's iterator. Including <deque> would slow every build.
template <class Iterator>
using deque_map = typename Iterator::_Map_pointer;

// Without the adaptors that visit the same elements.
template <class Iterator>
struct underlying
{
  using type = Iterator;
};

template <class Base>
struct underlying<::std::move_iterator<Base>> : underlying<Base>
{};

template <class Base>
struct underlying<::std::reverse_iterator<Base>> : underlying<Base>
{};

template <class Base>
struct underlying<thrust::reverse_iterator<Base>> : underlying<Base>
{};

template <class Iterator>
using underlying_t = typename underlying<Iterator>::type;

// Contiguous, and not known to be on the device. Thrust's adaptors over raw pointers have the host's tag too, wherever
// those lead, so the tag alone says nothing.
template <class Iterator>
_CCCL_HOST_DEVICE constexpr bool is_array()
{
  if constexpr (thrust::is_contiguous_iterator_v<Iterator>)
  {
    return ::std::is_same_v<thrust::iterator_system_t<Iterator>, thrust::host_system_tag>;
  }
  return false;
}

// No kernel could use it, whatever category it declares. A list's, an inserter, or that of a standard container.
template <class Iterator>
_CCCL_HOST_DEVICE constexpr bool is_for_host_code()
{
  using ::cccl_async::stream_order::offers;
  using base = underlying_t<Iterator>;
  if constexpr ((!offers<jump, base> && !offers<subscript, base>) || offers<deque_map, base>
                || ::std::is_convertible_v<base, ::std::vector<bool>::const_iterator>)
  {
    return true;
  }
  else if constexpr (is_array<base>() && !::std::is_pointer_v<base>)
  {
    return ::std::is_convertible_v<base, typename ::std::vector<value_of<base>>::const_iterator>;
  }
  return false;
}

// Only the host can go through its range, one element after another.
template <class Iterator>
_CCCL_HOST_DEVICE constexpr bool is_walked()
{
  return is_for_host_code<Iterator>() && !is_array<Iterator>();
}

// Of a std::vector or a host_vector, whose allocator may give any kind of memory.
template <class Iterator>
_CCCL_HOST_DEVICE constexpr bool is_of_host_vector()
{
  using base = underlying_t<Iterator>;
  if constexpr (is_array<base>() && !::std::is_pointer_v<base>)
  {
    return is_for_host_code<base>()
           || ::std::is_convertible_v<base, thrust::detail::normal_iterator<const value_of<base>*>>;
  }
  return false;
}

// Its elements can cross as they are, in one piece.
template <class Iterator>
_CCCL_HOST_DEVICE constexpr bool is_byte_array()
{
  if constexpr (is_array<Iterator>())
  {
    return thrust::detail::is_trivially_relocatable_impl<value_of<Iterator>>::value;
  }
  return false;
}

// Any other elements are made and assigned on the host, which only its own vectors' are sure to allow.
template <class Iterator>
_CCCL_HOST_DEVICE constexpr bool can_cross()
{
  if constexpr (is_of_host_vector<Iterator>())
  {
    return is_byte_array<Iterator>() || ::std::is_default_constructible_v<value_of<Iterator>>;
  }
  return is_byte_array<Iterator>();
}

template <class In, class Out>
constexpr bool is_one_transfer()
{
  if constexpr (thrust::is_contiguous_iterator_v<In> && thrust::is_contiguous_iterator_v<Out>)
  {
    return ::std::is_same_v<value_of<In>, value_of<Out>>;
  }
  return false;
}

// Kernels cannot use the standard library's iterators, and neither can Thrust's own unwrapping. Not for an end.
template <class Iterator>
[[nodiscard]] auto for_kernel(Iterator at)
{
  if constexpr (is_array<Iterator>() && !::std::is_pointer_v<Iterator>)
  {
    return ::cuda::std::addressof(*at);
  }
  else
  {
    return at;
  }
}

// Not for an end.
template <class Iterator>
[[nodiscard]] const void* address_of(Iterator at)
{
  if constexpr (thrust::is_contiguous_iterator_v<Iterator>)
  {
    return const_cast<const value_of<Iterator>*>(thrust::unwrap_contiguous_iterator(host_copy::for_kernel(at)));
  }
  else
  {
    const auto& element = *at;
    return ::cuda::std::addressof(element);
  }
}

} // namespace cuda_cub::host_copy
THRUST_NAMESPACE_END
