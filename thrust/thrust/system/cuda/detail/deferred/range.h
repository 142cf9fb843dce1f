// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// thrust::cuda::deferred_range: a range whose size may be in device memory.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/deferred/operands.h>
#include <thrust/system/cuda/detail/deferred/sizes.h>

#include <cuda/__cccl_async/message.h>
#include <cuda/std/span>

#include <cstddef>
#include <stdexcept>
#include <type_traits>
#include <utility>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{
namespace deferred::detail
{

template <class T, class = void>
inline constexpr bool is_vector = false;

template <class T>
inline constexpr bool
  is_vector<T, ::std::void_t<decltype(::std::declval<T&>().begin() + ::std::declval<T&>().size())>> = true;

template <class Vector>
using if_vector = ::std::enable_if_t<is_vector<Vector>, int>;

template <class Count>
using if_count = ::std::enable_if_t<::std::is_integral_v<Count>, int>;

template <class Vector>
[[nodiscard]] auto first_of(Vector& vector)
{
  static_assert(::std::is_pointer_v<decltype(vector.begin())>
                  || !::std::is_same_v<thrust::iterator_system_t<decltype(vector.begin())>, thrust::host_system_tag>,
                "A deferred_range's vector must be on the device.");
  return vector.begin();
}

// Its iterators do not say where its memory is.
template <class T, ::std::size_t Extent>
[[nodiscard]] T* first_of(::cuda::std::span<T, Extent> span)
{
  return span.data();
}

template <class Count>
[[nodiscard]] ::std::size_t checked_count(Count count)
{
  if constexpr (::std::is_signed_v<Count>)
  {
    if (count < 0)
    {
      throw ::std::invalid_argument(
        ::cccl_async::formatted("deferred_range: the size or bound %lld is negative", static_cast<long long>(count))
          .data());
    }
  }
  return static_cast<::std::size_t>(count);
}

} // namespace deferred::detail

// A cheap value that owns nothing. Its size may be of any integer type, which is no part of the range's own.
template <class Iterator>
class deferred_range
{
  static_assert(!deferred::detail::is_vector<Iterator>,
                "Before a size or a bound, give deferred_range a vector's begin().");

public:
  using iterator = Iterator;

  template <class Count, deferred::detail::if_count<Count> = 0>
  deferred_range(Iterator first, Count size)
      : first_(first)
      , size_{deferred::detail::checked_count(size), {}, {}}
  {}

  deferred_range(Iterator first, Iterator last)
      : deferred_range(first, last - first)
  {}

  // An algorithm takes the lesser of `*size` and the bound from an input, and sets an output's to what it needed.
  template <class Count, class Size, deferred::detail::if_count<Count> = 0>
  deferred_range(Iterator first, Count bound, Size&& size)
      : deferred_range(first, bound)
  {
    size_.stored = integer_at(size, "size");
  }

  // If an output does not fit, `*shortfall` rises to the size that it needed. Nothing lowers it.
  template <class Count, class Size, class Shortfall, deferred::detail::if_count<Count> = 0>
  deferred_range(Iterator first, Count bound, Size&& size, Shortfall&& shortfall)
      : deferred_range(first, bound, size)
  {
    static_assert(!::std::is_const_v<deferred::detail::type_at<Shortfall>>, "A shortfall cannot be const.");
    size_.shortfall = integer_at(shortfall, "shortfall");
  }

  // The same, with a vector's size as the bound.
  template <class Vector, class... Places, deferred::detail::if_vector<Vector> = 0>
  explicit deferred_range(Vector& vector, Places&&... places)
      : deferred_range(deferred::detail::first_of(vector), vector.size(), places...)
  {}

  [[nodiscard]] Iterator first() const
  {
    return first_;
  }

  [[nodiscard]] ::std::size_t bound() const noexcept
  {
    return size_.bound;
  }

  [[nodiscard]] friend const deferred::detail::range_size& size_in(const deferred_range& range) noexcept
  {
    return range.size_;
  }

private:
  template <class Place>
  [[nodiscard]] deferred::detail::stored_integer integer_at(Place& place, const char* name) const
  {
    const deferred::detail::stored_integer integer{deferred::detail::address_of(place, "deferred_range", name)};
    deferred::detail::require_room(integer.most(), size_.bound, "deferred_range", name);
    return integer;
  }

  Iterator first_;
  deferred::detail::range_size size_;
};

template <class Vector, class... Places, deferred::detail::if_vector<Vector> = 0>
deferred_range(Vector&, Places&&...) -> deferred_range<decltype(deferred::detail::first_of(::std::declval<Vector&>()))>;

namespace deferred::detail
{

template <class T>
inline constexpr bool is_range = is_vector<T>;

template <class Iterator>
inline constexpr bool is_range<deferred_range<Iterator>> = true;

// An algorithm's argument: a range, a whole vector, or an iterator with room for all that the call needs.
template <class Argument>
[[nodiscard]] auto as_range(Argument&& argument)
{
  if constexpr (is_range<::std::decay_t<Argument>>)
  {
    return deferred_range{argument};
  }
  else if constexpr (is_device_value<::std::decay_t<Argument>>)
  {
    static_assert(sizeof(Argument) == 0,
                  "A device_value is one value, and no range. To use it as one, give its data().");
    return detail::as_range(argument.data()); // Spares the user the errors that would follow.
  }
  else
  {
    return deferred_range<::std::decay_t<Argument>>{argument, unbounded};
  }
}

template <class Argument>
using iterator_in = typename decltype(detail::as_range(::std::declval<Argument&>()))::iterator;

template <class Argument>
using raw_in = one_launch::raw<iterator_in<Argument>>;

template <class Argument>
using value_in = one_launch::value_of<iterator_in<Argument>>;

template <class Argument>
[[nodiscard]] raw_in<Argument> raw_first(Argument& argument)
{
  return one_launch::to_raw(detail::as_range(argument).first());
}

template <class Argument>
[[nodiscard]] range_size size_of(Argument& argument)
{
  return size_in(detail::as_range(argument));
}

template <class Argument>
[[nodiscard]] kernels::bounded<raw_in<Argument>> bounded_first(Argument& argument)
{
  return {detail::raw_first(argument), detail::size_of(argument).reachable_bound()};
}

// The sizes of a call's inputs, of which it takes the least.
template <class First, class... Others>
[[nodiscard]] input_sizes<1 + sizeof...(Others)> sizes_of(First& first, Others&... others)
{
  static_assert(is_range<::std::remove_const_t<First>>,
                "The first input of a deferred algorithm must be a deferred_range or a vector.");
  return {{detail::size_of(first), detail::size_of(others)...}};
}

} // namespace deferred::detail
} // namespace cuda_cub
THRUST_NAMESPACE_END
