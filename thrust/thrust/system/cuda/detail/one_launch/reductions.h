// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Thrust's reductions, extrema and searches, in one launch.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/one_launch/attempt.h>

#ifndef CCCL_ASYNC_STOCK_KERNELS
#  include <thrust/iterator/counting_iterator.h>
#  include <thrust/system/cuda/detail/one_launch/call.h>
#  include <thrust/system/cuda/detail/one_launch/searches.h>

#  include <cuda/std/__functional/invoke.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::one_launch
{

// Reduces what `look` makes of each index, with no initial value.
template <class Found, class Derived, class Count, class Look, class Choose>
[[nodiscard]] auto search([[maybe_unused]] execution_policy<Derived>& policy, [[maybe_unused]] Count count,
                          [[maybe_unused]] const Look& look, [[maybe_unused]] const Choose& choose,
                          [[maybe_unused]] Found& found, [[maybe_unused]] const char* failure)
{
  if constexpr (can_pass<Look, Choose>)
  {
    using indices = thrust::counting_iterator<int>;
    using job     = kernels::reduction<Found, indices, Look, Choose, nothing, kernels::write_to<Found>>;
    call<Derived> one{policy, count, kernels::reduce_covers<job>};
    return one.fetch(found, failure, [&](Found* result) {
      return kernels::reduce(one.launcher(), job{indices{0}, look, choose, {}, {result}}, one.size());
    });
  }
  return false;
}

// These leave their result in `init`.
struct reduce
{
  template <class Derived, class In, class Count, class Transform, class T, class Op>
  static auto run([[maybe_unused]] execution_policy<Derived>& policy, [[maybe_unused]] In in,
                  [[maybe_unused]] Count count, [[maybe_unused]] Transform transform, [[maybe_unused]] T& init,
                  [[maybe_unused]] Op op)
  {
    using term = ::cuda::std::invoke_result_t<Transform, value_of<In>>;
    using sum  = ::cuda::std::__accumulator_t<Op, term, T>;
    if constexpr (can_hold<sum, T> && can_pass<In, Transform, Op>)
    {
      using job = kernels::reduction<sum, In, Transform, Op, T, kernels::write_to<T>>;
      call<Derived> one{policy, count, kernels::reduce_covers<job, !is_exact<sum>>};
      const bool is_done = one.fetch(init, "reduce failed to synchronize", [&](T* result) {
        return kernels::reduce(one.launcher(), job{in, transform, op, init, {result}}, one.size());
      });
      return is_done ? answer{0} : declined;
    }
    return answer{declined};
  }

  template <class Derived, class In, class Count, class T, class Op>
  static auto run(execution_policy<Derived>& policy, In in, Count count, T& init, Op op)
  {
    return run(policy, in, count, kernels::unchanged{}, init, op);
  }
};

struct find_if
{
  template <class Derived, class In, class Count, class Predicate>
  static auto run(execution_policy<Derived>& policy, In in, Count count, Predicate predicate)
  {
    const index_if<raw<In>, Predicate> look{one_launch::to_raw(in), predicate};
    int found = 0;
    return one_launch::search(policy, count, look, kernels::first_found{}, found, "find_if failed to synchronize")
             ? kernels::lesser<answer>(found, count)
             : declined;
  }
};

template <bool Greatest>
struct extremum
{
  template <class Derived, class In, class Less>
  static auto run([[maybe_unused]] execution_policy<Derived>& policy, [[maybe_unused]] In first,
                  [[maybe_unused]] In last, [[maybe_unused]] Less less)
  {
    if constexpr (can_hold<value_of<In>>)
    {
      candidate<value_of<In>> found;
      if (one_launch::search(policy, last - first, candidate_at<raw<In>>{one_launch::to_raw(first)},
                             better_candidate<Greatest, Less>{less}, found, "extrema failed to synchronize"))
      {
        return answer{found.index};
      }
    }
    return answer{declined};
  }
};

struct min_element : extremum<false>
{};

struct max_element : extremum<true>
{};

struct minmax_element
{
  template <class Derived, class In, class Less>
  static auto run([[maybe_unused]] execution_policy<Derived>& policy, [[maybe_unused]] In first,
                  [[maybe_unused]] In last, [[maybe_unused]] Less less)
  {
    if constexpr (can_hold<value_of<In>>)
    {
      both_candidates<value_of<In>> found;
      if (one_launch::search(policy, last - first, both_candidates_at<raw<In>>{{one_launch::to_raw(first)}},
                             better_of_both<Less>{less}, found, "extrema failed to synchronize"))
      {
        return (answer{found.least.index} << 32) + found.greatest.index;
      }
    }
    return answer{declined};
  }
};

} // namespace cuda_cub::one_launch
THRUST_NAMESPACE_END
#endif
