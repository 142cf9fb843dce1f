// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The deferred searches of a sorted range, for each of many values.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/deferred/elementwise.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::deferred
{
namespace detail
{

enum class sought : unsigned char
{
  lower_bound,
  upper_bound,
  presence
};

template <sought Sought, class Sorted, class Values, class Less>
struct found_at
{
  Sorted sorted;
  range_size sorted_size;
  Values values;
  Less less;

  _CCCL_DEVICE auto operator()(int index)
  {
    auto value      = element_at<Values>{values}(index);
    const int count = static_cast<int>(sorted_size.get());
    int first       = 0;
    for (int end = count; first < end;)
    {
      const int middle = first + ((end - first) / 2);
      auto element     = element_at<Sorted>{sorted}(middle);
      bool is_before   = false;
      if constexpr (Sought == sought::upper_bound)
      {
        is_before = !less(value, element);
      }
      else
      {
        is_before = static_cast<bool>(less(element, value));
      }
      first = is_before ? middle + 1 : first;
      end   = is_before ? end : middle;
    }
    if constexpr (Sought == sought::presence)
    {
      return first < count && !less(value, element_at<Sorted>{sorted}(first));
    }
    else
    {
      return first;
    }
  }
};

template <sought Sought, class Derived, class Sorted, class Values, class Out, class Less>
void search_each(const any_policy<Derived>& policy, const char* name, Sorted& sorted, Values& values, Out& out,
                 Less less)
{
  call<Derived> one{policy, name};
  const range_size sorted_size =
    one.size_for(detail::sizes_of(sorted), {detail::size_of(out).stored.at}).inputs.each[0];
  detail::write_each<1>(one, detail::sizes_of(values), out,
                        found_at<Sought, raw_in<Sorted>, raw_in<Values>, Less>{detail::raw_first(sorted), sorted_size,
                                                                               detail::raw_first(values), less});
}

} // namespace detail

template <class Derived, class Sorted, class Values, class Out, class Less = ::cuda::std::less<>>
void lower_bound(const detail::any_policy<Derived>& policy, Sorted&& sorted, Values&& values, Out&& out, Less less = {})
{
  detail::search_each<detail::sought::lower_bound>(policy, "deferred::lower_bound", sorted, values, out, less);
}

template <class Derived, class Sorted, class Values, class Out, class Less = ::cuda::std::less<>>
void upper_bound(const detail::any_policy<Derived>& policy, Sorted&& sorted, Values&& values, Out&& out, Less less = {})
{
  detail::search_each<detail::sought::upper_bound>(policy, "deferred::upper_bound", sorted, values, out, less);
}

template <class Derived, class Sorted, class Values, class Out, class Less = ::cuda::std::less<>>
void binary_search(const detail::any_policy<Derived>& policy, Sorted&& sorted, Values&& values, Out&& out,
                   Less less = {})
{
  detail::search_each<detail::sought::presence>(policy, "deferred::binary_search", sorted, values, out, less);
}

} // namespace cuda_cub::deferred
THRUST_NAMESPACE_END
