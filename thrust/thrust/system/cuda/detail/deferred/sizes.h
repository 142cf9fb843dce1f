// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Sizes in device memory, as the deferred algorithms' kernels read and write them.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/deferred/operands.h>

#include <cuda/__cccl_async/message.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <type_traits>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::deferred::detail
{

using one_launch::nothing;

inline constexpr ::std::size_t unbounded = SIZE_MAX;

// Points to an integer of any type, or to none.
struct stored_integer
{
  stored_integer() = default;

  template <class Integer>
  explicit stored_integer(Integer* address)
      : at(const_cast<::std::remove_cv_t<Integer>*>(address))
      , bytes(sizeof(Integer))
      , is_signed(::std::is_signed_v<Integer>)
      , is_const(::std::is_const_v<Integer>)
  {
    static_assert(::std::is_integral_v<Integer> && sizeof(Integer) <= 8
                    && !::std::is_same_v<::std::remove_cv_t<Integer>, bool>,
                  "A size on the device must be an integer.");
  }

  [[nodiscard]] _CCCL_HOST_DEVICE ::std::uint64_t most() const
  {
    return ~::std::uint64_t{0} >> (64 - (8 * bytes) + (is_signed ? 1 : 0));
  }

  // A negative one counts as 0.
  [[nodiscard]] _CCCL_DEVICE ::std::uint64_t read() const
  {
    ::std::uint64_t bits = 0;
    visit([&](const auto* typed) { bits = *typed; });
    return bits <= most() ? bits : 0;
  }

  // Writes as much of it as the type holds.
  _CCCL_DEVICE void write(::std::uint64_t value) const
  {
    visit([&](auto* typed) {
      *typed = static_cast<::std::remove_pointer_t<decltype(typed)>>(kernels::lesser(value, most()));
    });
  }

  void* at            = nullptr;
  unsigned char bytes = 0;
  bool is_signed      = false;
  bool is_const       = false;

private:
  template <class Visit>
  _CCCL_DEVICE void visit(Visit with) const
  {
    if (bytes >= 4)
    {
      bytes == 8 ? with(static_cast<::std::uint64_t*>(at)) : with(static_cast<::std::uint32_t*>(at));
    }
    else
    {
      bytes == 2 ? with(static_cast<::std::uint16_t*>(at)) : with(static_cast<::std::uint8_t*>(at));
    }
  }
};

template <class = void>
void require_room(::std::uint64_t most, ::std::size_t needed, const char* caller, const char* name)
{
  if (needed > most)
  {
    throw ::std::invalid_argument(
      ::cccl_async::formatted("%s: the type of its %s holds at most %llu, but the bound is %zu; use a wider type",
                              caller, name, static_cast<unsigned long long>(most), needed)
        .data());
  }
}

struct range_size
{
  ::std::size_t bound;
  stored_integer stored; // None if the size is the bound.
  stored_integer shortfall;

  // As far as a kernel's indices go.
  [[nodiscard]] _CCCL_HOST_DEVICE int reachable_bound() const
  {
    return static_cast<int>(kernels::lesser<::std::size_t>(bound, kernels::most_items));
  }

  [[nodiscard]] _CCCL_DEVICE ::std::uint64_t get() const
  {
    return stored.at != nullptr ? kernels::lesser<::std::uint64_t>(stored.read(), bound) : bound;
  }

  // As an output's. It is a job's `Total` too.
  _CCCL_DEVICE void operator()(::std::uint64_t needed, int /*count*/ = 0) const
  {
    if (stored.at != nullptr)
    {
      stored.write(needed);
    }
    if (needed > bound && shortfall.at != nullptr && needed > shortfall.read())
    {
      shortfall.write(needed);
    }
  }
};

template <int Count>
struct input_sizes
{
  range_size each[Count]; // NOLINT(modernize-avoid-c-arrays): device code cannot use std::array.
};

// A kernel's `Size`: the least of a call's inputs'. One thread passes it to `announce`, which does the part of the call
// that needs no item.
template <int Count, class Announce>
struct call_size
{
  static constexpr bool is_exact = false;

  input_sizes<Count> inputs;
  int most; // It may be below the inputs' bounds, where an output has no room for more.
  Announce announce;

  [[nodiscard]] int bound() const
  {
    return most;
  }

  [[nodiscard]] _CCCL_DEVICE int get()
  {
    ::std::uint64_t least = kernels::follows_previous_kernel() ? unbounded : 0;
#pragma unroll
    for (const range_size& input : inputs.each)
    {
      least = kernels::lesser(least, input.get());
    }
    if (blockIdx.x == 0 && threadIdx.x == 0)
    {
      announce(static_cast<int>(least));
    }
    return kernels::lesser(static_cast<int>(least), most);
  }
};

struct announce_nothing
{
  _CCCL_DEVICE void operator()(int /*count*/) const {}
};

// For an output that is as long as the input. If the two share their size, the write changes nothing for any reader.
struct announce_size
{
  range_size output;
  bool is_shared;

  _CCCL_DEVICE void operator()(int count)
  {
    if (is_shared && static_cast<::std::size_t>(count) >= output.bound)
    {
      output.stored = {}; // It may still say that an earlier call needed more.
    }
    output(static_cast<::std::uint64_t>(count));
  }
};

// Gives a job's result where there is no item, and so no tile to give it.
template <class Result, class Value>
struct announce_if_empty
{
  Result result;
  Value value;

  _CCCL_DEVICE void operator()(int count)
  {
    if (count == 0)
    {
      result(kernels::value_in(value), 0);
    }
  }
};

} // namespace cuda_cub::deferred::detail
THRUST_NAMESPACE_END
