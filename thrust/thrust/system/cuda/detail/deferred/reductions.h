// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The deferred algorithms that leave one value on the device. Where Thrust's gives an iterator, these give its index.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/detail/deferred/call.h>
#include <thrust/system/cuda/detail/one_launch/searches.h>

#include <cuda/std/__functional/invoke.h>

#include <limits>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::deferred
{
namespace detail
{

// For a count or an index within the input.
template <class Result, class In>
[[nodiscard]] type_at<Result>* address_of_index(Result& result, In& in, const char* name)
{
  if constexpr (::std::is_integral_v<type_at<Result>>)
  {
    detail::require_room(static_cast<::std::uint64_t>((::std::numeric_limits<type_at<Result>>::max)()),
                         detail::size_of(in).bound, name, "result");
  }
  return detail::address_of(result, name, "result");
}

// `if_empty` is the initial value too, if `HasInit`.
template <class Sum, bool HasInit = true, class Derived, int Count, class In, class Transform, class Op, class Init,
          class Result>
void reduce_to(call<Derived>& one, const input_sizes<Count>& sizes, In in, Transform transform, Op op, Init if_empty,
               Result result, ::std::initializer_list<const void*> written)
{
  using init = ::std::conditional_t<HasInit, Init, nothing>;
  kernels::reduce(one,
                  kernels::reduction<Sum, In, Transform, Op, init, Result>{in, transform, op, init(if_empty), result},
                  one.size_for(sizes, written, announce_if_empty<Result, Init>{result, if_empty}));
}

template <class Derived, class In, class Result, class Transform, class Init, class Op>
void transform_reduce(const any_policy<Derived>& policy, const char* name, In& in, Result& result, Transform transform,
                      const Init& init, Op op)
{
  using written = type_at<Result>;
  using term    = ::cuda::std::invoke_result_t<Transform, value_in<In>>;
  using sum     = ::cuda::std::__accumulator_t<Op, term, initial_type<written, Init>>;
  detail::require_plain<sum>();
  written* const place = detail::address_of(result, name, "result");
  call<Derived> one{policy, name};
  // The iterator is left as it is, as Thrust does, since a pointer's elements are combined in another order.
  detail::reduce_to<sum>(one, detail::sizes_of(in), detail::as_range(in).first(), transform, op,
                         detail::as_operand<written>(init), kernels::write_to<written>{place}, {place});
}

template <class Predicate>
struct one_if
{
  Predicate predicate;

  template <class T>
  _CCCL_DEVICE int operator()(T&& value)
  {
    return predicate(thrust::raw_reference_cast(static_cast<T&&>(value))) ? 1 : 0;
  }
};

// Takes what a search has found, or the 0 of an empty range.
template <class Least, class Greatest = Least>
struct write_index
{
  Least* at;
  Greatest* greatest_at = nullptr;

  _CCCL_DEVICE void operator()(int index, int count) const
  {
    *at = static_cast<Least>(kernels::lesser(index, count));
    if (greatest_at != nullptr)
    {
      *greatest_at = 0;
    }
  }

  template <class T>
  _CCCL_DEVICE void operator()(const one_launch::candidate<T>& found, int /*count*/) const
  {
    *at = static_cast<Least>(found.index);
  }

  template <class T>
  _CCCL_DEVICE void operator()(const one_launch::both_candidates<T>& found, int /*count*/) const
  {
    *at          = static_cast<Least>(found.least.index);
    *greatest_at = static_cast<Greatest>(found.greatest.index);
  }
};

// Reduces what `look` makes of each index.
template <class Found, class Derived, class In, class Look, class Choose, class... Results>
void search(const any_policy<Derived>& policy, const char* name, In& in, Look look, Choose choose, Results&... results)
{
  const write_index<type_at<Results>...> write{detail::address_of_index(results, in, name)...};
  call<Derived> one{policy, name};
  detail::reduce_to<Found, false>(one, detail::sizes_of(in), thrust::counting_iterator<int>{0}, look, choose, 0, write,
                                  {write.at, write.greatest_at});
}

template <bool Greatest, class Derived, class In, class Result, class Less>
void extremum(const any_policy<Derived>& policy, const char* name, In& in, Result& result, Less less)
{
  detail::require_plain<value_in<In>>();
  detail::search<one_launch::candidate<value_in<In>>>(policy, name, in,
                                                      one_launch::candidate_at<raw_in<In>>{detail::raw_first(in)},
                                                      one_launch::better_candidate<Greatest, Less>{less}, result);
}

} // namespace detail

// Without an initial value, it starts from a zero of the result's type.
template <class Derived, class In, class Result, class Init = detail::type_at<Result>, class Op = ::cuda::std::plus<>>
void reduce(const detail::any_policy<Derived>& policy, In&& in, Result&& result, const Init& init = Init(), Op op = {})
{
  detail::transform_reduce(policy, "deferred::reduce", in, result, detail::kernels::unchanged{}, init, op);
}

template <class Derived, class In, class Result, class Transform, class Init, class Op>
void transform_reduce(const detail::any_policy<Derived>& policy, In&& in, Result&& result, Transform transform,
                      const Init& init, Op op)
{
  detail::transform_reduce(policy, "deferred::transform_reduce", in, result, transform, init, op);
}

template <class Derived, class In, class Result, class Predicate>
void count_if(const detail::any_policy<Derived>& policy, In&& in, Result&& result, Predicate predicate)
{
  constexpr const char* name = "deferred::count_if";
  auto* const place          = detail::address_of_index(result, in, name);
  detail::call<Derived> one{policy, name};
  detail::reduce_to<int, false>(one, detail::sizes_of(in), detail::raw_first(in), detail::one_if<Predicate>{predicate},
                                ::cuda::std::plus<>{}, 0, detail::write_index<detail::type_at<Result>>{place}, {place});
}

// Gives the input's size if no element matches.
template <class Derived, class In, class Result, class Predicate>
void find_if(const detail::any_policy<Derived>& policy, In&& in, Result&& index, Predicate predicate)
{
  detail::search<int>(policy, "deferred::find_if", in,
                      one_launch::index_if<detail::raw_in<In>, Predicate>{detail::raw_first(in), predicate},
                      detail::kernels::first_found{}, index);
}

template <class Derived, class In, class Result, class Less = ::cuda::std::less<>>
void min_element(const detail::any_policy<Derived>& policy, In&& in, Result&& index, Less less = {})
{
  detail::extremum<false>(policy, "deferred::min_element", in, index, less);
}

template <class Derived, class In, class Result, class Less = ::cuda::std::less<>>
void max_element(const detail::any_policy<Derived>& policy, In&& in, Result&& index, Less less = {})
{
  detail::extremum<true>(policy, "deferred::max_element", in, index, less);
}

template <class Derived, class In, class Least, class Greatest, class Less = ::cuda::std::less<>>
void minmax_element(const detail::any_policy<Derived>& policy, In&& in, Least&& least, Greatest&& greatest,
                    Less less = {})
{
  detail::require_plain<detail::value_in<In>>();
  detail::search<one_launch::both_candidates<detail::value_in<In>>>(
    policy, "deferred::minmax_element", in, one_launch::both_candidates_at<detail::raw_in<In>>{{detail::raw_first(in)}},
    one_launch::better_of_both<Less>{less}, least, greatest);
}

} // namespace cuda_cub::deferred
THRUST_NAMESPACE_END
