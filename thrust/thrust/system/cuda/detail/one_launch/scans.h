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

template <bool Exclusive, class Sum, class Derived, class In, class Count, class Out, class Init, class Op>
auto run_scan([[maybe_unused]] execution_policy<Derived>& policy, [[maybe_unused]] In in, [[maybe_unused]] Count count,
              [[maybe_unused]] Out out, [[maybe_unused]] Init init, [[maybe_unused]] Op op)
{
  if constexpr (can_hold<Sum> && can_pass<In, Out, Op, Init>)
  {
    using job = kernels::plain_scan<Exclusive, Sum, raw<In>, raw<Out>, Op, Init>;
    call<Derived> one{policy, count, kernels::scan_covers<job>};
    return one.finish(
      one.is_possible()
        && kernels::scan(one.launcher(), job{one_launch::to_raw(in), one_launch::to_raw(out), op, init}, one.size()),
      Exclusive ? "exclusive_scan failed to synchronize" : "inclusive_scan failed to synchronize");
  }
  return answer{declined};
}

struct inclusive_scan
{
  template <class Derived, class In, class Count, class Out, class Op>
  static auto run(execution_policy<Derived>& policy, In in, Count count, Out out, Op op)
  {
    return one_launch::run_scan<false, value_of<In>>(policy, in, count, out, nothing{}, op);
  }

  template <class Derived, class In, class Count, class Out, class Init, class Op>
  static auto run(execution_policy<Derived>& policy, In in, Count count, Out out, Init init, Op op)
  {
    using sum = ::cuda::std::__accumulator_t<Op, value_of<In>, Init>;
    return one_launch::run_scan<false, sum>(policy, in, count, out, init, op);
  }
};

struct exclusive_scan
{
  template <class Derived, class In, class Count, class Out, class Init, class Op>
  static auto run(execution_policy<Derived>& policy, In in, Count count, Out out, Init init, Op op)
  {
    return one_launch::run_scan<true, Init>(policy, in, count, out, init, op);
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
  static auto run([[maybe_unused]] execution_policy<Derived>& policy, [[maybe_unused]] Keys keys,
                  [[maybe_unused]] Values values, [[maybe_unused]] Out out, [[maybe_unused]] Count count,
                  [[maybe_unused]] Init init, [[maybe_unused]] Equal equal, [[maybe_unused]] Op op)
  {
    constexpr bool is_inclusive = ::std::is_same_v<Init, nothing>;
    using sum                   = ::std::conditional_t<is_inclusive, value_of<Values>, Init>;
    if constexpr (can_hold<sum, value_of<Keys>> && can_pass<Keys, Values, Out, Equal, Op>)
    {
      using job = kernels::scan_by_key<kernels::by_key<sum, raw<Keys>, raw<Values>, Equal, Op>, raw<Out>, Init>;
      call<Derived> one{policy, count, kernels::scan_covers<job>};
      return one.finish(
        one.is_possible()
          && kernels::scan(
            one.launcher(),
            job{{one_launch::to_raw(keys), one_launch::to_raw(values), equal, op}, one_launch::to_raw(out), init},
            one.size()),
        is_inclusive ? "inclusive_scan_by_key failed to synchronize" : "exclusive_scan_by_key failed to synchronize");
    }
    return answer{declined};
  }
};

// Values that round keep stock's kernels, and with them its order of combining. The default operator adds in the
// output's type.
struct reduce_by_key
{
  template <class Derived, class Keys, class Count, class Values, class KeysOut, class ValuesOut, class Equal, class Op>
  static auto run([[maybe_unused]] execution_policy<Derived>& policy, [[maybe_unused]] Keys keys,
                  [[maybe_unused]] Count count, [[maybe_unused]] Values values, [[maybe_unused]] KeysOut keys_out,
                  [[maybe_unused]] ValuesOut values_out, [[maybe_unused]] Equal equal, [[maybe_unused]] Op op)
  {
    using sum                  = value_of<Values>;
    using written              = value_of<ValuesOut>;
    constexpr bool has_no_type = ::std::is_void_v<written> || ::std::is_empty_v<written>; // As a discard_iterator.
    if constexpr (can_hold<sum, value_of<Keys>> && is_exact<sum>
                  && is_exact<::std::conditional_t<has_no_type, sum, written>>
                  && can_pass<Keys, Values, KeysOut, ValuesOut, Equal, Op>)
    {
      using job =
        kernels::reduce_by_key<kernels::by_key<sum, raw<Keys>, raw<Values>, Equal, Op>, raw<KeysOut>, raw<ValuesOut>>;
      call<Derived> one{policy, count, kernels::scan_covers<job>};
      return one.fetch_count("reduce_by_key: failed to synchronize", [&](auto* total) {
        const auto overwrites = [&, items = one.size().count](const auto& in) {
          return one_launch::may_overlap(in, items, keys_out, items)
                 || one_launch::may_overlap(in, items, values_out, items);
        };
        return kernels::scan(one.launcher(),
                             job{{one_launch::to_raw(keys), one_launch::to_raw(values), equal, op},
                                 one_launch::to_raw(keys_out),
                                 one_launch::to_raw(values_out),
                                 {total},
                                 overwrites(keys) || overwrites(values)},
                             one.size());
      });
    }
    return answer{declined};
  }
};

} // namespace cuda_cub::one_launch
THRUST_NAMESPACE_END
#endif
