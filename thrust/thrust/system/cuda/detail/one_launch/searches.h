// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Transforms and operators with which a reduction of indices finds an item. Of equals, the first is found.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/detail/raw_reference_cast.h>
#include <thrust/system/cuda/detail/one_launch/arguments.h>

#include <cub/detail/one_launch/reduce.cuh>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::one_launch
{

template <class In, class Predicate>
struct index_if
{
  In in;
  Predicate predicate;

  _CCCL_DEVICE int operator()(int index)
  {
    // The predicate gets what the base's would: the element itself, or a copy.
#if CCCL_ASYNC_DETAIL_HAS_DEVICE_FIND
    // Unnamed, or a tuple of references would be unwrapped into references to temporaries.
    const auto is_match = static_cast<bool>(predicate(thrust::raw_reference_cast(*(in + index))));
#else
    value_of<In> value  = *(in + index);
    const auto is_match = static_cast<bool>(predicate(value));
#endif
    return is_match ? index : kernels::first_found::none;
  }
};

template <class T>
struct candidate
{
  _CCCL_HOST_DEVICE candidate() {} // NOLINT(modernize-use-equals-default): `{}` would refuse an explicit T().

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

  _CCCL_DEVICE candidate<value_of<In>> operator()(int index)
  {
    candidate<value_of<In>> made;
    made.value = *(in + index);
    made.index = index;
    return made;
  }
};

template <class In>
struct both_candidates_at
{
  candidate_at<In> one_at;

  _CCCL_DEVICE both_candidates<value_of<In>> operator()(int index)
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
    // Without a branch, on which a warp would diverge.
    const candidate<T> earlier = one.index < other.index ? one : other;
    const candidate<T> later   = one.index < other.index ? other : one;
    return (Greatest ? less(earlier.value, later.value) : less(later.value, earlier.value)) ? later : earlier;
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

} // namespace cuda_cub::one_launch
THRUST_NAMESPACE_END
