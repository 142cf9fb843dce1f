// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What our kernels can take of a call's iterators and types, and in which form.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/functional.h>
#include <thrust/iterator/iterator_traits.h>
#include <thrust/system/cuda/detail/one_launch/attempt.h>
#include <thrust/type_traits/unwrap_contiguous_iterator.h>

#include <cub/detail/one_launch/launcher.cuh>

#include <cstdint>
#include <type_traits>
#include <utility>

struct __half; // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat16; // NOLINT(bugprone-reserved-identifier)

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::one_launch
{

namespace kernels = CUB_NS_QUALIFIER::detail::one_launch;

using nothing = CUB_NS_QUALIFIER::NullType;

template <class Iterator>
using value_of = thrust::detail::it_value_t<Iterator>;

// A contiguous iterator becomes a pointer, as in most of stock's algorithms: its own members may be the host's alone.
template <class Iterator>
[[nodiscard]] auto to_raw(Iterator at)
{
  return thrust::try_unwrap_contiguous_iterator(at);
}

// Thrust's function would apply an element's own `&`.
template <class T>
[[nodiscard]] T* to_raw(T* at)
{
  return at;
}

template <class Iterator>
using raw = decltype(one_launch::to_raw(::std::declval<Iterator>()));

// Whether the kernels can keep such values in registers, and pass them on as bytes.
template <class... Ts>
inline constexpr bool can_hold =
  ((is_plain_bytes<Ts> && ::std::is_default_constructible_v<Ts> && ::std::is_copy_constructible_v<Ts>
    && ::std::is_copy_assignable_v<Ts> && sizeof(Ts) <= 64)
   && ...);

// A kernel's parameters are bounded, and ours may have an iterator twice.
template <class... Arguments>
inline constexpr bool can_pass = (sizeof(Arguments) + ...) <= 2048;

// Whether the order of combining cannot show. Half-precision types and their pairs look like integers to the trait.
template <class T>
inline constexpr bool is_exact =
  ::std::is_integral_v<T> || (::std::has_unique_object_representations_v<T> && alignof(T) >= 4 && sizeof(T) > 4);

template <class... Members>
inline constexpr bool is_exact<::cuda::std::tuple<Members...>> = (is_exact<Members> && ...);

template <class First, class Second>
inline constexpr bool is_exact<::cuda::std::pair<First, Second>> = is_exact<First> && is_exact<Second>;

// False only if the two ranges are known to lie apart, which spares each tile a fence.
template <class In, class Out>
[[nodiscard]] bool may_overlap([[maybe_unused]] const In& in, [[maybe_unused]] int in_count,
                               [[maybe_unused]] const Out& out, [[maybe_unused]] int out_count)
{
  if constexpr (::std::is_pointer_v<raw<In>> && ::std::is_pointer_v<raw<Out>>)
  {
    const auto address = [](auto at, int index) {
      return reinterpret_cast<::std::uintptr_t>(one_launch::to_raw(at))
             + (static_cast<::std::size_t>(index) * sizeof(value_of<decltype(at)>));
    };
    return address(in, 0) < address(out, out_count) && address(out, 0) < address(in, in_count);
  }
  else
  {
    return true;
  }
}

template <class Key, class Compare>
inline constexpr bool is_descending = is_one_of<Compare, ::cuda::std::greater<Key>, ::cuda::std::greater<>>;

// Whether the radix sort gives the comparator's order.
template <class Key, class Compare>
inline constexpr bool is_radix_order =
  ((::std::is_integral_v<Key> && sizeof(Key) <= 8) || is_one_of<Key, float, double, __half, __nv_bfloat16>)
  && (is_descending<Key, Compare> || is_one_of<Compare, ::cuda::std::less<Key>, ::cuda::std::less<>>);

} // namespace cuda_cub::one_launch
THRUST_NAMESPACE_END
