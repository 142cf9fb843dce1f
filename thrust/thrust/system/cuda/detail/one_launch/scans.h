// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Thrust's scans and reduce_by_key, in one launch. Each accumulates in the type that the base does.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/one_launch/attempt.h>

#ifndef CCCL_ASYNC_STOCK_KERNELS
#  include <thrust/system/cuda/detail/one_launch/call.h>

#  include <cub/detail/one_launch/scan.cuh>
#  include <cub/detail/one_launch/scan_jobs.cuh>

#  include <cuda/std/__functional/invoke.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::one_launch
{

// `members` make a job, if it can hold the types that are `Held`.
template <class Job, class... Held, class Derived, class Count, class... Members>
auto run_scan([[maybe_unused]] execution_policy<Derived>& policy, [[maybe_unused]] Count count,
              [[maybe_unused]] const char* failure, [[maybe_unused]] const Members&... members)
{
  if constexpr (can_hold<Held...> && can_pass<Job>)
  {
    call<Derived> one{policy, count};
    return one.finish(one.is_possible() && kernels::scan(one.launcher(), Job{members...}, one.size()), failure);
  }
  return answer{declined};
}

struct inclusive_scan
{
  template <class Derived, class In, class Count, class Out, class Op>
  static auto run(execution_policy<Derived>& policy, In in, Count count, Out out, Op op)
  {
    using job = kernels::plain_scan<false, value_of<In>, In, Out, Op, nothing>;
    return one_launch::run_scan<job, value_of<In>>(policy, count, failure, in, out, op, nothing{});
  }

  template <class Derived, class In, class Count, class Out, class Init, class Op>
  static auto run(execution_policy<Derived>& policy, In in, Count count, Out out, Init init, Op op)
  {
    using sum = ::cuda::std::__accumulator_t<Op, value_of<In>, Init>;
    using job = kernels::plain_scan<false, sum, In, Out, Op, Init>;
    return one_launch::run_scan<job, sum>(policy, count, failure, in, out, op, init);
  }

  static constexpr const char* failure = "inclusive_scan failed to synchronize";
};

struct exclusive_scan
{
  template <class Derived, class In, class Count, class Out, class Init, class Op>
  static auto run(execution_policy<Derived>& policy, In in, Count count, Out out, Init init, Op op)
  {
    using job = kernels::plain_scan<true, Init, In, Out, Op, Init>;
    return one_launch::run_scan<job, Init>(policy, count, "exclusive_scan failed to synchronize", in, out, op, init);
  }
};

struct scan_by_key
{
  template <class Derived, class Keys, class Values, class Out, class Count, class Equal, class Op>
  static auto run(execution_policy<Derived>& policy, Keys keys, Values values, Out out, Count count, Equal equal, Op op)
  {
    return run(policy, keys, values, out, count, nothing{}, equal, op);
  }

  template <class Derived, class Keys, class Values, class Out, class Count, class Init, class Equal, class Op>
  static auto run(execution_policy<Derived>& policy, Keys keys, Values values, Out out, Count count, Init init,
                  Equal equal, Op op)
  {
    constexpr bool is_inclusive = ::std::is_same_v<Init, nothing>;
    using sum                   = ::std::conditional_t<is_inclusive, value_of<Values>, Init>;
    using input                 = kernels::by_key<sum, Keys, Values, Equal, Op>;
    return one_launch::run_scan<kernels::scan_by_key<input, Out, Init>, sum, value_of<Keys>>(
      policy, count,
      is_inclusive ? "inclusive_scan_by_key failed to synchronize" : "exclusive_scan_by_key failed to synchronize",
      input{keys, values, equal, op}, out, init);
  }
};

// Values that round keep stock's kernels, and with them its order of combining.
struct reduce_by_key
{
  template <class Derived, class Keys, class Count, class Values, class KeysOut, class ValuesOut, class Equal, class Op>
  static auto run([[maybe_unused]] execution_policy<Derived>& policy, [[maybe_unused]] Keys keys,
                  [[maybe_unused]] Count count, [[maybe_unused]] Values values, [[maybe_unused]] KeysOut keys_out,
                  [[maybe_unused]] ValuesOut values_out, [[maybe_unused]] Equal equal, [[maybe_unused]] Op op)
  {
    using sum = value_of<Values>;
    using job = kernels::reduce_by_key<kernels::by_key<sum, Keys, Values, Equal, Op>, KeysOut, ValuesOut>;
    if constexpr (can_hold<sum, value_of<Keys>> && is_exact<sum> && can_pass<job>)
    {
      call<Derived> one{policy, count};
      return one.fetch_count("reduce_by_key: failed to synchronize", [&](int* total) {
        return kernels::scan(one.launcher(), job{{keys, values, equal, op}, keys_out, values_out, total}, one.size());
      });
    }
    return answer{declined};
  }
};

} // namespace cuda_cub::one_launch
THRUST_NAMESPACE_END
#endif
