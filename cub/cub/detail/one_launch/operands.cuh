// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// How a job reads its initial value, and writes its outputs and its result.

#pragma once

#include <cub/config.cuh>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

// An operand that an earlier kernel leaves in device memory.
template <class T>
struct stored
{
  const T* at;
};

template <class T>
[[nodiscard]] _CCCL_DEVICE T& value_in(T& operand)
{
  return operand;
}

template <class T>
[[nodiscard]] _CCCL_DEVICE T value_in(stored<T> operand)
{
  return *operand.at;
}

template <class T>
struct value_type_in
{
  using type = T;
};

template <class T>
struct value_type_in<stored<T>>
{
  using type = T;
};

// A job gives its result to a function, with the number of its items. This is the plainest.
template <class T>
struct write_to
{
  T* at;

  template <class Value>
  _CCCL_DEVICE void operator()(Value&& value, int /*count*/) const
  {
    *at = static_cast<Value&&>(value);
  }
};

// An output that drops what does not fit.
template <class Out>
struct bounded
{
  Out first;
  int bound;
};

template <class Out, class T>
_CCCL_DEVICE void put(Out& out, int place, T& value)
{
  *(out + place) = value;
}

// Where stock uses `[]`.
template <class Out, class T>
_CCCL_DEVICE void put_at(Out& out, int place, T& value)
{
  out[place] = value;
}

template <class Out, class T>
_CCCL_DEVICE void put(bounded<Out>& out, int place, T& value)
{
  if (place < out.bound)
  {
    one_launch::put(out.first, place, value);
  }
}

template <class Out, class T>
_CCCL_DEVICE void put_at(bounded<Out>& out, int place, T& value)
{
  one_launch::put(out, place, value);
}

} // namespace detail::one_launch
CUB_NAMESPACE_END
