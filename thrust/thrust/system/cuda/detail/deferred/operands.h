// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The forms in which a deferred call takes one value on the device: a device_value, a pointer or a vector's iterator.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/deferred/device_value.h>

#include <cub/detail/one_launch/operands.cuh>

#include <cuda/__cccl_async/message.h>

#include <stdexcept>
#include <type_traits>
#include <utility>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::deferred::detail
{

namespace kernels = one_launch::kernels;

template <class T>
inline constexpr bool is_device_value = false;

template <class T, class Source>
inline constexpr bool is_device_value<device_value<T, Source>> = true;

template <class Place>
[[nodiscard]] auto unchecked_address(Place& place)
{
  if constexpr (is_device_value<::std::remove_const_t<Place>>)
  {
    return place.data();
  }
  else
  {
    static_assert(::std::is_pointer_v<one_launch::raw<Place>>,
                  "A size, a result or a condition must be a device_value, or point to device memory.");
    return one_launch::to_raw(place);
  }
}

// It is const if the place is.
template <class Place>
using type_at = ::std::remove_pointer_t<decltype(detail::unchecked_address(::std::declval<Place&>()))>;

// `caller` takes it as its `role`.
template <class Place>
[[nodiscard]] type_at<Place>* address_of(Place& place, const char* caller, const char* role)
{
  type_at<Place>* const address = detail::unchecked_address(place);
  if (address == nullptr)
  {
    throw ::std::invalid_argument(::cccl_async::formatted("%s: the pointer to its %s is null", caller, role).data());
  }
  return address;
}

template <class T>
inline constexpr bool is_place = is_device_value<T> || ::std::is_pointer_v<T>;

template <class T>
inline constexpr bool is_place<thrust::device_ptr<T>> = true;

template <class Pointer>
inline constexpr bool is_place<thrust::detail::normal_iterator<Pointer>> = is_place<Pointer>;

// An initial value of a call whose elements are `Element`, as a job takes it. What is on the device is read in stream
// order, but a pointer is just a value if the elements are pointers.
template <class Element, class Init>
[[nodiscard]] auto as_operand(const Init& init)
{
  if constexpr (is_device_value<Init> || (is_place<Init> && !is_place<Element>) )
  {
    return kernels::stored<::std::remove_cv_t<type_at<const Init>>>{
      detail::address_of(init, "deferred algorithm", "initial value")};
  }
  else
  {
    return init;
  }
}

template <class Element, class Init>
using operand_for = decltype(detail::as_operand<Element>(::std::declval<const Init&>()));

template <class Element, class Init>
using initial_type = typename kernels::value_type_in<operand_for<Element, Init>>::type;

} // namespace cuda_cub::deferred::detail
THRUST_NAMESPACE_END
