// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Thrust's radix sorts, in one launch.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/one_launch/attempt.h>

#ifndef CCCL_ASYNC_STOCK_KERNELS
#  include <thrust/detail/temporary_array.h>
#  include <thrust/system/cuda/detail/one_launch/call.h>

#  include <cub/detail/one_launch/sort.cuh>

#  include <cstdint>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::one_launch
{

// The base waits afterwards, if the policy does.
struct sort
{
  template <class Derived, class Key, class Item, class Count, class HasItems, class Compare>
  static auto run([[maybe_unused]] execution_policy<Derived>& policy, [[maybe_unused]] Key* keys,
                  [[maybe_unused]] Item* items, [[maybe_unused]] Count count, HasItems /*has_items*/,
                  Compare /*compare*/)
  {
    using value = ::std::conditional_t<HasItems::value, Item, nothing>;
    if constexpr (is_radix_order<Key, Compare> && (!HasItems::value || can_hold<Item>) )
    {
      if (call<Derived> one{policy, count, kernels::sort_plan<Key, value>::covers}; one.is_possible())
      {
        const kernels::sort_plan<Key, value> plan{one.size().count};
        thrust::detail::temporary_array<::std::uint8_t, Derived> storage(policy, plan.bytes());
        if (plan.sort(one.launcher(), storage.data().get(), keys, reinterpret_cast<value*>(items), one.size(),
                      is_descending<Key, Compare>))
        {
          return answer{0};
        }
      }
    }
    return answer{declined};
  }
};

} // namespace cuda_cub::one_launch
THRUST_NAMESPACE_END
#endif
