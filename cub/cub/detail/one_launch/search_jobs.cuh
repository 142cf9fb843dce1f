// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Transforms and operators with which a reduction of indices finds an item. Of equals, the first is found.

#pragma once

#include <cub/config.cuh>
#include <cub/util_type.cuh>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

template <class In, class Predicate>
struct index_if
{
  In in;
  Predicate predicate;
  int otherwise;

  _CCCL_DEVICE int operator()(int index)
  {
    it_value_t<In> value = in[index];
    return predicate(value) ? index : otherwise;
  }
};

struct lower_index
{
  _CCCL_DEVICE int operator()(int one, int other) const
  {
    return one < other ? one : other;
  }
};

template <class T>
struct candidate
{
  T value;
  int index;
};

template <class T>
struct both_candidates
{
  candidate<T> least;
  candidate<T> greatest;
};

template <class In>
struct candidate_at
{
  In in;

  _CCCL_DEVICE candidate<it_value_t<In>> operator()(int index)
  {
    candidate<it_value_t<In>> made;
    made.value = in[index];
    made.index = index;
    return made;
  }
};

template <class In>
struct both_candidates_at
{
  candidate_at<In> one_at;

  _CCCL_DEVICE both_candidates<it_value_t<In>> operator()(int index)
  {
    const auto made = one_at(index);
    return {made, made};
  }
};

template <bool Greatest, class Less>
struct better_candidate
{
  Less less;

  template <class T>
  _CCCL_DEVICE candidate<T> operator()(const candidate<T>& one, const candidate<T>& other)
  {
    if (less(one.value, other.value))
    {
      return Greatest ? other : one;
    }
    if (less(other.value, one.value))
    {
      return Greatest ? one : other;
    }
    return one.index < other.index ? one : other;
  }
};

template <class Less>
struct better_of_both
{
  Less less;

  template <class T>
  _CCCL_DEVICE both_candidates<T> operator()(const both_candidates<T>& one, const both_candidates<T>& other)
  {
    return {better_candidate<false, Less&>{less}(one.least, other.least),
            better_candidate<true, Less&>{less}(one.greatest, other.greatest)};
  }
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
