// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The deferred algorithms that treat each element alone.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/detail/raw_reference_cast.h>
#include <thrust/system/cuda/detail/deferred/call.h>
#include <thrust/system/cuda/detail/deferred/reductions.h>

#include <cub/detail/one_launch/each.cuh>

#include <cuda/std/optional>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::deferred
{
namespace detail
{

// How many a thread holds at once.
template <class T>
inline constexpr int rows_of = kernels::clamped(64 / sizeof(T), 1, 4);

// A job of `each`: writes what `make` gives for an index to the same index.
template <class Make, class Out, int Rows>
struct writing
{
  static constexpr int rows = Rows;

  Make make;
  Out out;

  template <class T>
  _CCCL_DEVICE void put(int index, T& made)
  {
    kernels::put(out, index, made);
  }
};

template <int Rows, class Derived, int Count, class Out, class Make>
void write_each(call<Derived>& one, const input_sizes<Count>& inputs, Out& out, const Make& make)
{
  kernels::each(one, writing<Make, raw_in<Out>, Rows>{make, detail::raw_first(out)},
                one.size_for(inputs, detail::size_of(out)));
}

template <class In>
struct element_at
{
  In in;

  _CCCL_DEVICE one_launch::value_of<In> operator()(int index)
  {
    return *(in + index);
  }
};

// The function gets the elements themselves, as Thrust's does.
template <class Function, class... Ins>
struct applied_at
{
  Function function;
  ::cuda::std::tuple<Ins...> ins;

  _CCCL_DEVICE auto operator()(int index)
  {
    if constexpr (sizeof...(Ins) == 1)
    {
      return function(thrust::raw_reference_cast(*(::cuda::std::get<0>(ins) + index)));
    }
    else
    {
      return function(thrust::raw_reference_cast(*(::cuda::std::get<0>(ins) + index)),
                      thrust::raw_reference_cast(*(::cuda::std::get<1>(ins) + index)));
    }
  }
};

template <class In, class Function>
struct visiting
{
  static constexpr int rows = rows_of<one_launch::value_of<In>>;

  In in;
  Function function;

  _CCCL_DEVICE nothing make(int index)
  {
    static_cast<void>(function(thrust::raw_reference_cast(*(in + index))));
    return {};
  }

  _CCCL_DEVICE static void put(int /*index*/, nothing& /*made*/) {}
};

template <class Value>
struct constant_at
{
  Value value;

  _CCCL_DEVICE auto operator()(int /*index*/)
  {
    return kernels::value_in(value);
  }
};

template <class Init, class Step>
struct step_at
{
  Init init;
  Step step;

  _CCCL_DEVICE auto operator()(int index)
  {
    const auto start = kernels::value_in(init);
    const auto each  = kernels::value_in(step);
    using number     = decltype(start + each);
    return start + (each * static_cast<::std::conditional_t<::std::is_arithmetic_v<number>, number, int>>(index));
  }
};

// A negative index is past any bound, but an iterator alone has none.
template <class Index>
[[nodiscard]] _CCCL_DEVICE bool is_within(Index index, ::std::uint64_t size)
{
  return static_cast<::std::uint64_t>(index) < size || size == unbounded;
}

template <class Map, class Source, class Out>
struct gathering
{
  using value = one_launch::value_of<Source>;

  static constexpr int rows = rows_of<value>;

  Map map;
  Source source;
  range_size source_size;
  Out out;

  _CCCL_DEVICE ::cuda::std::optional<value> make(int index)
  {
    const one_launch::value_of<Map> from = *(map + index);
    if (detail::is_within(from, source_size.get()))
    {
      return static_cast<value>(*(source + from));
    }
    return {};
  }

  _CCCL_DEVICE void put(int index, ::cuda::std::optional<value>& made)
  {
    if (made)
    {
      kernels::put(out, index, *made);
    }
  }
};

template <class In, class Map, class Out>
struct scattering
{
  struct item
  {
    one_launch::value_of<In> value;
    one_launch::value_of<Map> to;
  };

  static constexpr int rows = rows_of<item>;

  In in;
  Map map;
  Out out;
  ::std::size_t bound;

  _CCCL_DEVICE item make(int index)
  {
    return {element_at<In>{in}(index), element_at<Map>{map}(index)};
  }

  _CCCL_DEVICE void put(int /*index*/, item& made)
  {
    if (detail::is_within(made.to, bound))
    {
      *(out + made.to) = made.value;
    }
  }
};

struct size_to_hold
{
  template <class Index>
  _CCCL_DEVICE ::std::uint64_t operator()(const Index& index) const
  {
    const auto place = static_cast<::std::uint64_t>(index);
    return kernels::larger(place, place + 1);
  }
};

struct larger_size
{
  _CCCL_DEVICE ::std::uint64_t operator()(::std::uint64_t one, ::std::uint64_t other) const
  {
    return kernels::larger(one, other);
  }
};

} // namespace detail

template <class Derived, class In, class Function>
void for_each(const detail::any_policy<Derived>& policy, In&& in, Function function)
{
  detail::call<Derived> one{policy, "deferred::for_each"};
  detail::kernels::each(one, detail::visiting<detail::raw_in<In>, Function>{detail::raw_first(in), function},
                        one.size_for(detail::sizes_of(in), {}));
}

template <class Derived, class In, class Out, class Function>
void transform(const detail::any_policy<Derived>& policy, In&& in, Out&& out, Function function)
{
  detail::call<Derived> one{policy, "deferred::transform"};
  detail::write_each<detail::rows_of<detail::value_in<In>>>(
    one, detail::sizes_of(in), out,
    detail::applied_at<Function, detail::raw_in<In>>{function, ::cuda::std::make_tuple(detail::raw_first(in))});
}

template <class Derived, class In, class OtherIn, class Out, class Function>
void transform(const detail::any_policy<Derived>& policy, In&& in, OtherIn&& other_in, Out&& out, Function function)
{
  detail::call<Derived> one{policy, "deferred::transform"};
  detail::write_each<detail::rows_of<detail::value_in<In>>>(
    one, detail::sizes_of(in, other_in), out,
    detail::applied_at<Function, detail::raw_in<In>, detail::raw_in<OtherIn>>{
      function, ::cuda::std::make_tuple(detail::raw_first(in), detail::raw_first(other_in))});
}

template <class Derived, class In, class Out>
void copy(const detail::any_policy<Derived>& policy, In&& in, Out&& out)
{
  detail::call<Derived> one{policy, "deferred::copy"};
  detail::write_each<detail::rows_of<detail::value_in<In>>>(
    one, detail::sizes_of(in), out, detail::element_at<detail::raw_in<In>>{detail::raw_first(in)});
}

namespace detail
{

// Writes each element that a range has, and leaves its size alone.
template <class Derived, class Range, class Make>
void overwrite(call<Derived>& one, Range& range, const Make& make)
{
  kernels::each(one, writing<Make, raw_in<Range>, rows_of<value_in<Range>>>{make, detail::raw_first(range)},
                one.size_for(detail::sizes_of(range), {}));
}

} // namespace detail

template <class Derived, class Range, class T>
void fill(const detail::any_policy<Derived>& policy, Range&& range, const T& value)
{
  using element = detail::value_in<Range>;
  detail::call<Derived> one{policy, "deferred::fill"};
  detail::overwrite(one, range,
                    detail::constant_at<detail::operand_for<element, T>>{detail::as_operand<element>(value)});
}

template <class Derived, class Range, class Init = detail::value_in<Range>, class Step = int>
void sequence(const detail::any_policy<Derived>& policy, Range&& range, const Init& init = Init(), const Step& step = 1)
{
  using element = detail::value_in<Range>;
  detail::call<Derived> one{policy, "deferred::sequence"};
  const int bound = one.bound_of(detail::sizes_of(range));
  detail::overwrite(one, range,
                    detail::step_at<detail::operand_for<element, Init>, detail::operand_for<element, Step>>{
                      one.steady(detail::as_operand<element>(init), range, bound),
                      one.steady(detail::as_operand<element>(step), range, bound)});
}

// An output whose index is outside the source stays as it is.
template <class Derived, class Map, class Source, class Out>
void gather(const detail::any_policy<Derived>& policy, Map&& map, Source&& source, Out&& out)
{
  detail::call<Derived> one{policy, "deferred::gather"};
  const auto size = one.size_for(detail::sizes_of(map), detail::size_of(out));
  detail::input_sizes<1> source_size{{detail::size_of(source)}};
  one.keep_steady(source_size, detail::size_of(out).stored.at);
  detail::kernels::each(
    one,
    detail::gathering<detail::raw_in<Map>, detail::raw_in<Source>, detail::raw_in<Out>>{
      detail::raw_first(map), detail::raw_first(source), source_size.each[0], detail::raw_first(out)},
    size);
}

// The size that the output needs is one more than the highest index.
template <class Derived, class In, class Map, class Out>
void scatter(const detail::any_policy<Derived>& policy, In&& in, Map&& map, Out&& out)
{
  const detail::range_size out_size = detail::size_of(out);
  detail::call<Derived> one{policy, "deferred::scatter"};
  one.check_output(out_size, 0);
  auto sizes = detail::sizes_of(in, map);
  one.keep_steady(sizes, out_size.stored.at);
  if constexpr (detail::is_range<::std::decay_t<Out>>)
  {
    if (out_size.stored.at != nullptr)
    {
      detail::reduce_to<::std::uint64_t>(one, sizes, detail::raw_first(map), detail::size_to_hold{},
                                         detail::larger_size{}, ::std::uint64_t{0}, out_size, {});
    }
  }
  detail::kernels::each(one,
                        detail::scattering<detail::raw_in<In>, detail::raw_in<Map>, detail::raw_in<Out>>{
                          detail::raw_first(in), detail::raw_first(map), detail::raw_first(out), out_size.bound},
                        one.size_for(sizes, {}));
}

} // namespace cuda_cub::deferred
THRUST_NAMESPACE_END
