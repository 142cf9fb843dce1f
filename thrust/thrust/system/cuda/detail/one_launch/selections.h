// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Thrust's selections and partitions, in one launch.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/one_launch/attempt.h>

#ifndef CCCL_ASYNC_STOCK_KERNELS
#  include <thrust/detail/temporary_array.h>
#  include <thrust/system/cuda/detail/one_launch/call.h>

#  include <cub/detail/one_launch/scan.cuh>
#  include <cub/detail/one_launch/selection.cuh>

#  include <cstdint>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::one_launch
{

inline constexpr nothing* no_stencil = nullptr;

template <class Stencil, class Predicate>
kernels::satisfies<raw<Stencil>, Predicate> where(Stencil stencil, Predicate predicate, bool wanted = true)
{
  return {{one_launch::to_raw(stencil)}, predicate, wanted};
}

template <class In, class Equal>
kernels::starts_run<raw<In>, Equal> where_new(In in, Equal equal)
{
  return {one_launch::to_raw(in), equal};
}

template <class Out>
kernels::write_kept<raw<Out>> into(Out out)
{
  return {{}, one_launch::to_raw(out)};
}

// `outs` are all that the sink writes to. One that reads a column of its own is taken to overwrite it.
template <class Derived, class In, class Test, class Sink, class... Outs>
auto run_selection([[maybe_unused]] execution_policy<Derived>& policy, [[maybe_unused]] In first,
                   [[maybe_unused]] In last, [[maybe_unused]] const Test& test, [[maybe_unused]] const Sink& sink,
                   [[maybe_unused]] const char* failure, [[maybe_unused]] const Outs&... outs)
{
  using job = kernels::selection<raw<In>, Test, Sink>;
  if constexpr (can_hold<value_of<In>, typename Test::extra, typename Sink::extra> && can_pass<In, Test, Sink>)
  {
    const int count       = static_cast<int>(kernels::lesser<long long>(last - first, kernels::most_items));
    const bool overwrites = !::std::is_same_v<typename Sink::extra, nothing>
                            || (count > 0 && (one_launch::may_overlap(first, count, outs, count) || ...));
    call<Derived> one{policy, last - first, overwrites ? kernels::scan_covers<job, true> : kernels::scan_covers<job>};
    return one.fetch_count(failure, [&](auto* total) {
      return kernels::scan(one.launcher(), job{one_launch::to_raw(first), test, sink, {total}, overwrites}, one.size());
    });
  }
  return answer{declined};
}

template <class Derived, class In, class Test>
auto run_partition([[maybe_unused]] execution_policy<Derived>& policy, [[maybe_unused]] In first,
                   [[maybe_unused]] In last, [[maybe_unused]] const Test& test, [[maybe_unused]] bool is_stable)
{
  using value = value_of<In>;
  using job   = kernels::partition_in_place<raw<In>, Test>;
  if constexpr (can_hold<value, typename Test::extra> && can_pass<In, Test>)
  {
    call<Derived> one{policy, last - first, kernels::scan_covers<job>};
    const int count = one.size().count;
    if (one.is_possible())
    {
      // The total has the first 256 bytes, which keeps the values aligned.
      thrust::detail::temporary_array<::std::uint8_t, Derived> storage(policy, 256 + (2 * sizeof(value) * count));
      auto* const total  = reinterpret_cast<int*>(storage.data().get());
      auto* const values = reinterpret_cast<value*>(storage.data().get() + 256);
      return one.fetch_count("partition failed on 2nd step", [&](auto* result) {
        return kernels::scan(
          one.launcher(),
          job{{one_launch::to_raw(first), test, {{}, values, values + count}, {total}, false}, is_stable, result},
          one.size());
      });
    }
  }
  return answer{declined};
}

struct copy_if
{
  template <class Derived, class In, class Stencil, class Out, class Predicate>
  static auto run(execution_policy<Derived>& policy, In first, In last, Stencil stencil, Out out, Predicate predicate)
  {
    return one_launch::run_selection(policy, first, last, one_launch::where(stencil, predicate), one_launch::into(out),
                                     "copy_if failed on 2nd step", out);
  }

  template <class Derived, class In, class Out, class Predicate>
  static auto run(execution_policy<Derived>& policy, In first, In last, Out out, Predicate predicate)
  {
    return run(policy, first, last, no_stencil, out, predicate);
  }
};

struct remove_if
{
  template <class Derived, class In, class Stencil, class Predicate>
  static auto run(execution_policy<Derived>& policy, In first, In last, Stencil stencil, Predicate predicate)
  {
    return one_launch::run_selection(policy, first, last, one_launch::where(stencil, predicate, false),
                                     one_launch::into(first), "copy_if failed on 2nd step", first);
  }

  template <class Derived, class In, class Predicate>
  static auto run(execution_policy<Derived>& policy, In first, In last, Predicate predicate)
  {
    return run(policy, first, last, no_stencil, predicate);
  }
};

struct unique
{
  template <class Derived, class In, class Out, class Equal>
  static auto run(execution_policy<Derived>& policy, In first, In last, Out out, Equal equal)
  {
    return one_launch::run_selection(policy, first, last, one_launch::where_new(first, equal), one_launch::into(out),
                                     "unique: failed to synchronize", out);
  }

  template <class Derived, class In, class Equal>
  static auto run(execution_policy<Derived>& policy, In first, In last, Equal equal)
  {
    return run(policy, first, last, first, equal);
  }
};

struct unique_by_key
{
  template <class Derived, class Keys, class Values, class KeysOut, class ValuesOut, class Equal>
  static auto run(execution_policy<Derived>& policy, Keys first, Keys last, Values values, KeysOut keys_out,
                  ValuesOut values_out, Equal equal)
  {
    return one_launch::run_selection(
      policy, first, last, one_launch::where_new(first, equal),
      kernels::write_kept_pairs<raw<Values>, raw<KeysOut>, raw<ValuesOut>>{
        {one_launch::to_raw(values)}, one_launch::to_raw(keys_out), one_launch::to_raw(values_out)},
      "unique_by_key: failed on 2nd step", keys_out, values_out);
  }
};

struct partition_copy
{
  template <class Derived, class In, class Stencil, class KeptOut, class RejectedOut, class Predicate>
  static auto run(execution_policy<Derived>& policy, In first, In last, Stencil stencil, KeptOut kept_out,
                  RejectedOut rejected_out, Predicate predicate)
  {
    return one_launch::run_selection(policy, first, last, one_launch::where(stencil, predicate),
                                     kernels::write_apart<raw<KeptOut>, raw<RejectedOut>>{
                                       {}, one_launch::to_raw(kept_out), one_launch::to_raw(rejected_out)},
                                     "partition failed on 2nd step", kept_out, rejected_out);
  }
};

struct partition
{
  template <class Derived, class In, class Stencil, class Predicate>
  static auto run(execution_policy<Derived>& policy, In first, In last, Stencil stencil, Predicate predicate)
  {
    return one_launch::run_partition(policy, first, last, one_launch::where(stencil, predicate), false);
  }
};

struct stable_partition
{
  template <class Derived, class In, class Stencil, class Predicate>
  static auto run(execution_policy<Derived>& policy, In first, In last, Stencil stencil, Predicate predicate)
  {
    return one_launch::run_partition(policy, first, last, one_launch::where(stencil, predicate), true);
  }

  template <class Derived, class In, class Predicate>
  static auto run(execution_policy<Derived>& policy, In first, In last, Predicate predicate)
  {
    return run(policy, first, last, no_stencil, predicate);
  }
};

} // namespace cuda_cub::one_launch
THRUST_NAMESPACE_END
#endif
