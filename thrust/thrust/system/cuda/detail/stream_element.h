// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The host's reference to an element on the device. Unlike device_reference, it knows the element's stream.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/device_ptr.h>
#include <thrust/fill.h>
#include <thrust/for_each.h>
#include <thrust/system/cuda/detail/stream_transfer.h>
#include <thrust/system/cuda/execution_policy.h>

#include <iosfwd>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

template <class T>
[[nodiscard]] T read_element(const T* address, cudaStream_t stream)
{
  return *stream_transfer::host_image<T>(address, 1, stream).begin();
}

// Each compound assignment, with a name for the functor that does it on the device.
#define CCCL_ASYNC_DETAIL_COMPOUND_ASSIGNMENTS(X)                                                                      \
  X(add_to, +=)                                                                                                        \
  X(subtract_from, -=)                                                                                                 \
  X(multiply_by, *=)                                                                                                   \
  X(divide_by, /=)                                                                                                     \
  X(reduce_modulo, %=) X(shift_left, <<=) X(shift_right, >>=) X(and_with, &=) X(or_with, |=) X(xor_with, ^=)

namespace element_update
{

// NOLINTBEGIN(bugprone-macro-parentheses): its arguments are a name and an operator.
#define CCCL_ASYNC_DETAIL_FUNCTOR(name, assignment)                                                                    \
  template <class T>                                                                                                   \
  struct name                                                                                                          \
  {                                                                                                                    \
    _CCCL_DEVICE void operator()(T& element) const                                                                     \
    {                                                                                                                  \
      element assignment operand;                                                                                      \
    }                                                                                                                  \
    T operand;                                                                                                         \
  };
// NOLINTEND(bugprone-macro-parentheses)
CCCL_ASYNC_DETAIL_COMPOUND_ASSIGNMENTS(CCCL_ASYNC_DETAIL_FUNCTOR)
#undef CCCL_ASYNC_DETAIL_FUNCTOR

template <bool Up>
struct step
{
  template <class T>
  _CCCL_DEVICE void operator()(T& element) const
  {
    if constexpr (Up)
    {
      ++element;
    }
    else
    {
      --element;
    }
  }
};

} // namespace element_update

template <class T>
class stream_element
{
public:
  using value_type = T;

  stream_element(T* address, cudaStream_t stream) noexcept
      : address_(address)
      , stream_(stream)
  {}

  stream_element(const stream_element&) = default;

  // Waits for the stream.
  operator T() const
  {
    return cuda_cub::read_element(address_, stream_);
  }

  // Does not wait.
  stream_element& operator=(const T& value)
  {
    thrust::fill_n(execute_on_stream_nosync(stream_), address_, 1, value);
    return *this;
  }

  // Assigns the value, as for a reference, and so waits for `other`'s stream.
  stream_element& operator=(const stream_element& other) // NOLINT(bugprone-unhandled-self-assignment)
  {
    *this = cuda_cub::read_element(other.address_, other.stream_);
    return *this;
  }

  // These run on the device, and do not wait.
#define CCCL_ASYNC_DETAIL_OPERATOR(name, assignment)                                                                   \
  stream_element& operator assignment(const T& operand)                                                                \
  {                                                                                                                    \
    return update(element_update::name<T>{operand});                                                                   \
  }
  CCCL_ASYNC_DETAIL_COMPOUND_ASSIGNMENTS(CCCL_ASYNC_DETAIL_OPERATOR)
#undef CCCL_ASYNC_DETAIL_OPERATOR
#undef CCCL_ASYNC_DETAIL_COMPOUND_ASSIGNMENTS

  stream_element& operator++()
  {
    return update(element_update::step<true>{});
  }

  stream_element& operator--()
  {
    return update(element_update::step<false>{});
  }

  // These wait, since they give the earlier value.
  T operator++(int)
  {
    const T earlier = *this;
    ++*this;
    return earlier;
  }

  T operator--(int)
  {
    const T earlier = *this;
    --*this;
    return earlier;
  }

  // As a device_reference's. An lvalue of this class keeps its own address, as any object does.
  [[nodiscard]] device_ptr<T> operator&() const&& noexcept
  {
    return device_ptr<T>(address_);
  }

  [[nodiscard]] stream_element* operator&() & noexcept
  {
    return this;
  }

  [[nodiscard]] const stream_element* operator&() const& noexcept
  {
    return this;
  }

  // Swaps the values, and waits for both streams.
  void swap(stream_element other) // NOLINT(bugprone-exception-escape,performance-noexcept-swap)
  {
    const T value = *this;
    *this         = other;
    other         = value;
  }

  friend void swap(stream_element left,
                   stream_element right) // NOLINT(bugprone-exception-escape,performance-noexcept-swap)
  {
    left.swap(right);
  }

  template <class Char, class Traits, class Value = T>
  friend auto operator<<(::std::basic_ostream<Char, Traits>& out, const stream_element& element)
    -> decltype(out << ::std::declval<const Value&>())
  {
    return out << cuda_cub::read_element(element.address_, element.stream_);
  }

private:
  template <class Update>
  stream_element& update(const Update& change)
  {
    thrust::for_each_n(execute_on_stream_nosync(stream_), address_, 1, change);
    return *this;
  }

  T* address_;
  cudaStream_t stream_;
};

} // namespace cuda_cub
THRUST_NAMESPACE_END
