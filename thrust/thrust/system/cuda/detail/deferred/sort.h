// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The deferred sorts, which are all stable.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/deferred/call.h>

#include <cub/detail/one_launch/merge_sort.cuh>
#include <cub/detail/one_launch/sort.cuh>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::deferred
{
namespace detail
{

// `Values` is `nothing*` if there are only keys.
template <class Derived, int Count, class Keys, class Values, class Less>
void sort(const any_policy<Derived>& policy, const char* name, const input_sizes<Count>& sizes, Keys keys,
          Values values, [[maybe_unused]] Less less)
{
  using key   = one_launch::value_of<Keys>;
  using value = one_launch::value_of<Values>;
  detail::require_plain<key, value>();
  call<Derived> one{policy, name};
  auto size = one.size_for(sizes, {});
  // With wider items the radix sort's tiles would be too many for it to count.
  if constexpr (one_launch::is_radix_order<key, Less> && ::std::is_pointer_v<Keys> && ::std::is_pointer_v<Values>
                && sizeof(key) + sizeof(value) <= 24)
  {
    const kernels::sort_plan<key, value, decltype(size)> plan{size.bound()};
    plan.sort(one, one.storage(plan.bytes()), keys, values, size, one_launch::is_descending<key, Less>);
  }
  else
  {
    const kernels::merge_sort_plan<Keys, Values, Less> plan{size.bound()};
    plan.sort(one, one.storage(plan.bytes()), keys, values, size, less);
  }
}

} // namespace detail

template <class Derived, class Keys, class Less = ::cuda::std::less<>>
void sort(const detail::any_policy<Derived>& policy, Keys&& keys, Less less = {})
{
  detail::sort(policy, "deferred::sort", detail::sizes_of(keys), detail::raw_first(keys),
               static_cast<detail::nothing*>(nullptr), less);
}

template <class Derived, class Keys, class Values, class Less = ::cuda::std::less<>>
void sort_by_key(const detail::any_policy<Derived>& policy, Keys&& keys, Values&& values, Less less = {})
{
  detail::sort(policy, "deferred::sort_by_key", detail::sizes_of(keys, values), detail::raw_first(keys),
               detail::raw_first(values), less);
}

} // namespace cuda_cub::deferred
THRUST_NAMESPACE_END
