// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The deferred algorithms whose outputs' sizes depend on the data.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/deferred/call.h>

#include <cub/detail/one_launch/expand.cuh>
#include <cub/detail/one_launch/scan.cuh>
#include <cub/detail/one_launch/scan_jobs.cuh>
#include <cub/detail/one_launch/selection.cuh>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::deferred
{
namespace detail
{

// A job's `Total` for two outputs, which are as long as each other or else share the input between them.
struct both_sizes
{
  range_size first;
  range_size second;
  bool second_has_rest;

  _CCCL_DEVICE void operator()(int kept, int count) const
  {
    first(static_cast<::std::uint64_t>(kept));
    second(static_cast<::std::uint64_t>(second_has_rest ? count - kept : kept));
  }
};

template <class Derived, int Count>
[[nodiscard]] auto size_for_total(call<Derived>& one, const input_sizes<Count>& inputs, const range_size& total)
{
  one.check_output(total, one.bound_of(inputs));
  return one.size_for(inputs, {total.stored.at}, announce_if_empty<range_size, int>{total, 0});
}

template <class Derived, int Count>
[[nodiscard]] auto size_for_total(call<Derived>& one, const input_sizes<Count>& inputs, const both_sizes& total)
{
  one.check_output(total.first, one.bound_of(inputs));
  one.check_output(total.second, one.bound_of(inputs));
  return one.size_for(inputs, {total.first.stored.at, total.second.stored.at},
                      announce_if_empty<both_sizes, int>{total, 0});
}

template <class In, class Out>
[[nodiscard]] bool may_overlap(In& in, Out& out, int count)
{
  return one_launch::may_overlap(detail::raw_first(in), count, detail::raw_first(out),
                                 kernels::lesser(count, detail::size_of(out).reachable_bound()));
}

template <class Predicate>
[[nodiscard]] kernels::satisfies<nothing*, Predicate> where(Predicate predicate, bool wanted)
{
  return {{nullptr}, predicate, wanted};
}

template <class Stencil, class Predicate>
[[nodiscard]] kernels::satisfies<raw_in<Stencil>, Predicate> where(Stencil& stencil, Predicate predicate, bool wanted)
{
  return {{detail::raw_first(stencil)}, predicate, wanted};
}

// `stencil` is the input itself if the test has none.
template <class Derived, class In, class Test, class Sink, class Total, class Stencil, class... Outs>
void select(const any_policy<Derived>& policy, const char* name, In& in, Stencil& stencil, const Test& test,
            const Sink& sink, const Total& total, Outs&... outs)
{
  call<Derived> one{policy, name};
  const auto size = detail::size_for_total(one, detail::sizes_of(in, stencil), total);
  const bool overwrites =
    ((detail::may_overlap(in, outs, size.bound()) || detail::may_overlap(stencil, outs, size.bound())) || ...);
  kernels::scan(
    one, kernels::selection<raw_in<In>, Test, Sink, Total>{detail::raw_first(in), test, sink, total, overwrites}, size);
}

template <class Derived, class In, class Stencil, class Test, class Out>
void select_into(const any_policy<Derived>& policy, const char* name, In& in, Stencil& stencil, const Test& test,
                 Out& out)
{
  detail::select(policy, name, in, stencil, test,
                 kernels::write_kept<kernels::bounded<raw_in<Out>>>{{}, detail::bounded_first(out)},
                 detail::size_of(out), out);
}

template <class Derived, class In, class Stencil, class Test, class Kept, class Rejected>
void select_apart(const any_policy<Derived>& policy, In& in, Stencil& stencil, const Test& test, Kept& kept,
                  Rejected& rejected)
{
  using sink = kernels::write_apart<kernels::bounded<raw_in<Kept>>, kernels::bounded<raw_in<Rejected>>>;
  detail::select(policy, "deferred::partition_copy", in, stencil, test,
                 sink{{}, detail::bounded_first(kept), detail::bounded_first(rejected)},
                 both_sizes{detail::size_of(kept), detail::size_of(rejected), true}, kept, rejected);
}

} // namespace detail

// The selections are stable, and an output may be the input itself.

template <class Derived, class In, class Out, class Predicate>
void copy_if(const detail::any_policy<Derived>& policy, In&& in, Out&& out, Predicate predicate)
{
  detail::select_into(policy, "deferred::copy_if", in, in, detail::where(predicate, true), out);
}

template <class Derived, class In, class Stencil, class Out, class Predicate>
void copy_if(const detail::any_policy<Derived>& policy, In&& in, Stencil&& stencil, Out&& out, Predicate predicate)
{
  detail::select_into(policy, "deferred::copy_if", in, stencil, detail::where(stencil, predicate, true), out);
}

template <class Derived, class In, class Out, class Predicate>
void remove_copy_if(const detail::any_policy<Derived>& policy, In&& in, Out&& out, Predicate predicate)
{
  detail::select_into(policy, "deferred::remove_copy_if", in, in, detail::where(predicate, false), out);
}

template <class Derived, class In, class Stencil, class Out, class Predicate>
void remove_copy_if(const detail::any_policy<Derived>& policy, In&& in, Stencil&& stencil, Out&& out,
                    Predicate predicate)
{
  detail::select_into(policy, "deferred::remove_copy_if", in, stencil, detail::where(stencil, predicate, false), out);
}

template <class Derived, class In, class Out, class Equal = ::cuda::std::equal_to<>>
void unique_copy(const detail::any_policy<Derived>& policy, In&& in, Out&& out, Equal equal = {})
{
  detail::select_into(policy, "deferred::unique_copy", in, in,
                      detail::kernels::starts_run<detail::raw_in<In>, Equal>{detail::raw_first(in), equal}, out);
}

template <class Derived, class In, class Kept, class Rejected, class Predicate>
void partition_copy(const detail::any_policy<Derived>& policy, In&& in, Kept&& kept, Rejected&& rejected,
                    Predicate predicate)
{
  detail::select_apart(policy, in, in, detail::where(predicate, true), kept, rejected);
}

template <class Derived, class In, class Stencil, class Kept, class Rejected, class Predicate>
void partition_copy(const detail::any_policy<Derived>& policy, In&& in, Stencil&& stencil, Kept&& kept,
                    Rejected&& rejected, Predicate predicate)
{
  detail::select_apart(policy, in, stencil, detail::where(stencil, predicate, true), kept, rejected);
}

template <class Derived, class Keys, class Values, class KeysOut, class ValuesOut,
          class Equal = ::cuda::std::equal_to<>, class Op = ::cuda::std::plus<>>
void reduce_by_key(const detail::any_policy<Derived>& policy, Keys&& keys, Values&& values, KeysOut&& keys_out,
                   ValuesOut&& values_out, Equal equal = {}, Op op = {})
{
  namespace kernels = detail::kernels;
  using sum         = detail::value_in<Values>;
  using job = kernels::reduce_by_key<kernels::by_key<sum, detail::raw_in<Keys>, detail::raw_in<Values>, Equal, Op>,
                                     kernels::bounded<detail::raw_in<KeysOut>>,
                                     kernels::bounded<detail::raw_in<ValuesOut>>, detail::both_sizes>;
  detail::require_plain<sum>();
  detail::call<Derived> one{policy, "deferred::reduce_by_key"};
  const detail::both_sizes total{detail::size_of(keys_out), detail::size_of(values_out), false};
  const auto size       = detail::size_for_total(one, detail::sizes_of(keys, values), total);
  const auto overwrites = [&](auto& in) {
    return detail::may_overlap(in, keys_out, size.bound()) || detail::may_overlap(in, values_out, size.bound());
  };
  kernels::scan(one,
                job{{detail::raw_first(keys), detail::raw_first(values), equal, op},
                    detail::bounded_first(keys_out),
                    detail::bounded_first(values_out),
                    total,
                    overwrites(keys) || overwrites(values)},
                size);
}

// Each input yields `count_of(input)` outputs, in order: `make(input, 0)`, `make(input, 1)` and so on.
template <class Derived, class In, class Out, class CountOf, class Make>
void expand(const detail::any_policy<Derived>& policy, In&& in, Out&& out, CountOf count_of, Make make)
{
  namespace kernels = detail::kernels;
  using job         = kernels::expansion<detail::raw_in<In>, CountOf, Make, detail::raw_in<Out>, detail::range_size>;
  detail::call<Derived> one{policy, "deferred::expand"};
  const detail::range_size total = detail::size_of(out);
  static_assert(detail::is_range<::std::decay_t<Out>>,
                "The output of deferred::expand must be a deferred_range or a vector.");
  const int out_bound = one.bound_of(detail::sizes_of(out));
  one.check_output(total, 0);
  if constexpr (::std::is_pointer_v<detail::raw_in<In>> && ::std::is_pointer_v<detail::raw_in<Out>>)
  {
    if (one_launch::may_overlap(detail::raw_first(in), one.bound_of(detail::sizes_of(in)), detail::raw_first(out),
                                out_bound))
    {
      throw ::std::invalid_argument("deferred::expand: its output overlaps its input");
    }
  }
  const auto size =
    one.size_for(detail::sizes_of(in), {total.stored.at}, detail::announce_if_empty<detail::range_size, int>{total, 0});
  const kernels::expand_plan plan{size.bound(), out_bound};
  plan.expand(one, one.storage(plan.bytes()),
              job{detail::raw_first(in), count_of, make, detail::bounded_first(out), total}, size);
}

} // namespace cuda_cub::deferred
THRUST_NAMESPACE_END
