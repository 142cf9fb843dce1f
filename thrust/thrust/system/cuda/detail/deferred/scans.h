// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The deferred scans. Each accumulates in the type that Thrust's does.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/deferred/call.h>

#include <cub/detail/one_launch/scan.cuh>
#include <cub/detail/one_launch/scan_jobs.cuh>

#include <cuda/std/__functional/invoke.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::deferred
{
namespace detail
{

template <class In, class Transform>
struct transformed
{
  In in;
  Transform transform;

  _CCCL_DEVICE auto operator[](int index)
  {
    one_launch::value_of<In> value = in[index];
    return transform(value);
  }
};

template <class In, class Transform>
using transformed_type = ::std::decay_t<::cuda::std::invoke_result_t<Transform, value_in<In>&>>;

// `terms` stands for the input's elements.
template <bool Exclusive, class Sum, class Derived, class In, class Terms, class Out, class Init, class Op>
void scan(const any_policy<Derived>& policy, const char* name, In& in, Terms terms, Out& out, Init init, Op op)
{
  detail::require_plain<Sum>();
  call<Derived> one{policy, name};
  const auto size = one.size_for(detail::sizes_of(in), detail::size_of(out));
  kernels::scan(one,
                kernels::plain_scan<Exclusive, Sum, Terms, raw_in<Out>, Op, Init>{terms, detail::raw_first(out), op,
                                                                                  one.steady(init, out, size.bound())},
                size);
}

template <class Sum, class Derived, class Keys, class Values, class Out, class Init, class Equal, class Op>
void scan_by_key(const any_policy<Derived>& policy, const char* name, Keys& keys, Values& values, Out& out, Init init,
                 Equal equal, Op op)
{
  detail::require_plain<Sum>();
  using job = kernels::scan_by_key<kernels::by_key<Sum, raw_in<Keys>, raw_in<Values>, Equal, Op>, raw_in<Out>, Init>;
  call<Derived> one{policy, name};
  const auto size = one.size_for(detail::sizes_of(keys, values), detail::size_of(out));
  kernels::scan(one,
                job{{detail::raw_first(keys), detail::raw_first(values), equal, op},
                    detail::raw_first(out),
                    one.steady(init, out, size.bound())},
                size);
}

} // namespace detail

template <class Derived, class In, class Out, class Op = ::cuda::std::plus<>>
void inclusive_scan(const detail::any_policy<Derived>& policy, In&& in, Out&& out, Op op = {})
{
  detail::scan<false, detail::value_in<In>>(policy, "deferred::inclusive_scan", in, detail::raw_first(in), out,
                                            detail::nothing{}, op);
}

template <class Derived, class In, class Out, class Init, class Op>
void inclusive_scan(const detail::any_policy<Derived>& policy, In&& in, Out&& out, const Init& init, Op op)
{
  using value = detail::value_in<In>;
  detail::scan<false, ::cuda::std::__accumulator_t<Op, value, detail::initial_type<value, Init>>>(
    policy, "deferred::inclusive_scan", in, detail::raw_first(in), out, detail::as_operand<value>(init), op);
}

template <class Derived, class In, class Out, class Init = detail::value_in<In>, class Op = ::cuda::std::plus<>>
void exclusive_scan(const detail::any_policy<Derived>& policy, In&& in, Out&& out, const Init& init = Init(),
                    Op op = {})
{
  using value = detail::value_in<In>;
  detail::scan<true, detail::initial_type<value, Init>>(policy, "deferred::exclusive_scan", in, detail::raw_first(in),
                                                        out, detail::as_operand<value>(init), op);
}

template <class Derived, class In, class Out, class Transform, class Op>
void transform_inclusive_scan(const detail::any_policy<Derived>& policy, In&& in, Out&& out, Transform transform, Op op)
{
  detail::scan<false, detail::transformed_type<In, Transform>>(
    policy, "deferred::transform_inclusive_scan", in,
    detail::transformed<detail::raw_in<In>, Transform>{detail::raw_first(in), transform}, out, detail::nothing{}, op);
}

template <class Derived, class In, class Out, class Transform, class Init, class Op>
void transform_inclusive_scan(const detail::any_policy<Derived>& policy, In&& in, Out&& out, Transform transform,
                              const Init& init, Op op)
{
  using term = detail::transformed_type<In, Transform>;
  detail::scan<false, ::cuda::std::__accumulator_t<Op, term, detail::initial_type<term, Init>>>(
    policy, "deferred::transform_inclusive_scan", in,
    detail::transformed<detail::raw_in<In>, Transform>{detail::raw_first(in), transform}, out,
    detail::as_operand<term>(init), op);
}

template <class Derived, class In, class Out, class Transform, class Init, class Op>
void transform_exclusive_scan(const detail::any_policy<Derived>& policy, In&& in, Out&& out, Transform transform,
                              const Init& init, Op op)
{
  detail::scan<true, detail::initial_type<void, Init>>(
    policy, "deferred::transform_exclusive_scan", in,
    detail::transformed<detail::raw_in<In>, Transform>{detail::raw_first(in), transform}, out,
    detail::as_operand<void>(init), op);
}

template <class Derived, class Keys, class Values, class Out, class Equal = ::cuda::std::equal_to<>,
          class Op = ::cuda::std::plus<>>
void inclusive_scan_by_key(const detail::any_policy<Derived>& policy, Keys&& keys, Values&& values, Out&& out,
                           Equal equal = {}, Op op = {})
{
  detail::scan_by_key<detail::value_in<Values>>(policy, "deferred::inclusive_scan_by_key", keys, values, out,
                                                detail::nothing{}, equal, op);
}

template <class Derived, class Keys, class Values, class Out, class Init = detail::value_in<Values>,
          class Equal = ::cuda::std::equal_to<>, class Op = ::cuda::std::plus<>>
void exclusive_scan_by_key(const detail::any_policy<Derived>& policy, Keys&& keys, Values&& values, Out&& out,
                           const Init& init = Init(), Equal equal = {}, Op op = {})
{
  using value = detail::value_in<Values>;
  detail::scan_by_key<detail::initial_type<value, Init>>(policy, "deferred::exclusive_scan_by_key", keys, values, out,
                                                         detail::as_operand<value>(init), equal, op);
}

} // namespace cuda_cub::deferred
THRUST_NAMESPACE_END
