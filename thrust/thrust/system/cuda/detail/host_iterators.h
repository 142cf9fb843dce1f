// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What an iterator's type tells of whether its range may be on the host, and of how it could reach the device.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/iterator/detail/normal_iterator.h>
#include <thrust/iterator/iterator_traits.h>
#include <thrust/type_traits/is_contiguous_iterator.h>
#include <thrust/type_traits/is_trivially_relocatable.h>
#include <thrust/type_traits/unwrap_contiguous_iterator.h>

#include <cuda/__stream_order/protocol.h>
#include <cuda/std/__memory/addressof.h>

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

// Such as a list's, or an inserter. No kernel could use it, whatever category it declares.
template <class Iterator>
inline constexpr bool is_sequential =
  !::cccl_async::stream_order::offers<jump, Iterator> && !::cccl_async::stream_order::offers<subscript, Iterator>;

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

template <class Iterator>
inline constexpr bool is_bytes = thrust::detail::is_trivially_relocatable_impl<value_of<Iterator>>::value;

template <class Iterator>
_CCCL_HOST_DEVICE constexpr bool is_for_host_code()
{
  if constexpr (is_array<Iterator>() && !::std::is_pointer_v<Iterator>)
  {
    return ::std::is_convertible_v<Iterator, typename ::std::vector<value_of<Iterator>>::const_iterator>;
  }
  return is_sequential<Iterator>;
}

template <class Iterator>
_CCCL_HOST_DEVICE constexpr bool is_of_host_vector()
{
  if constexpr (is_array<Iterator>() && !::std::is_pointer_v<Iterator>)
  {
    return is_for_host_code<Iterator>()
           || ::std::is_convertible_v<Iterator, thrust::detail::normal_iterator<const value_of<Iterator>*>>;
  }
  return false;
}

// Elements that are more than bytes are made and assigned on the host, which only its own vectors' are sure to allow.
template <class Iterator>
_CCCL_HOST_DEVICE constexpr bool can_cross()
{
  if constexpr (is_array<Iterator>())
  {
    return is_bytes<Iterator>
           || (is_of_host_vector<Iterator>() && ::std::is_default_constructible_v<value_of<Iterator>>);
  }
  return false;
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

template <class Iterator>
[[nodiscard]] const void* address_of(Iterator at)
{
  return const_cast<const value_of<Iterator>*>(thrust::unwrap_contiguous_iterator(host_copy::for_kernel(at)));
}

} // namespace cuda_cub::host_copy
THRUST_NAMESPACE_END
