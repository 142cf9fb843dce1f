// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The jobs of `scan` that combine values: over a whole range, or over each run of equal keys.

#pragma once

#include <cub/config.cuh>
#include <cub/util_type.cuh>

#include <cuda/std/type_traits>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

// `Init` is NullType for an inclusive scan that has none.
template <bool Exclusive, class Sum, class In, class Out, class Op, class Init>
struct plain_scan
{
  using item = Sum;
  using sum  = Sum;

  static constexpr bool writes_over_other_tiles = false;
  static constexpr bool has_second_step         = false;

  In in;
  Out out;
  Op op;
  Init init;

  _CCCL_DEVICE void load(int index, int /*count*/, item& loaded)
  {
    loaded = in[index];
  }

  _CCCL_DEVICE void term([[maybe_unused]] int index, int /*count*/, item& loaded, sum& share)
  {
    share = loaded;
    if constexpr (!::cuda::std::is_same_v<Init, NullType>)
    {
      if (index == 0)
      {
        sum start = init;
        share     = combine(start, loaded);
      }
    }
  }

  _CCCL_DEVICE sum combine(sum& earlier, sum& later)
  {
    sum both = later;
    both     = op(earlier, later);
    return both;
  }

  _CCCL_DEVICE void store(int index, int /*count*/, item& /*loaded*/, [[maybe_unused]] sum& before,
                          [[maybe_unused]] sum& through)
  {
    if constexpr (Exclusive)
    {
      if (index == 0)
      {
        before = init;
      }
      out[index] = before;
    }
    else
    {
      out[index] = through;
    }
  }
};

// A stretch of items, as a scan by key sees it.
template <class Value>
struct runs
{
  Value last; // Its last run's values, combined.
  int marks; // Twice the number of runs that end in it, plus 1 if its last item ends one.

  [[nodiscard]] _CCCL_DEVICE int ended() const
  {
    return marks / 2;
  }

  [[nodiscard]] _CCCL_DEVICE bool is_closed() const
  {
    return (marks & 1) != 0;
  }
};

// A run's end is found by looking at the next key, rather than its start by the one before. The next tile writes only
// after this one has read, so the output may be the keys.
template <class Value, class Keys, class Values, class Equal, class Op>
struct by_key
{
  using key = it_value_t<Keys>;
  using sum = runs<Value>;

  struct item
  {
    key own;
    key next;
    Value value;
  };

  static constexpr bool writes_over_other_tiles = true;
  static constexpr bool has_second_step         = false;

  Keys keys;
  Values values;
  Equal equal;
  Op op;

  _CCCL_DEVICE void load(int index, int count, item& loaded)
  {
    loaded.own   = keys[index];
    loaded.value = values[index];
    if (index + 1 < count)
    {
      loaded.next = keys[index + 1];
    }
  }

  _CCCL_DEVICE void term(int index, int count, item& loaded, sum& share)
  {
    share.last  = loaded.value;
    share.marks = index + 1 < count && equal(loaded.own, loaded.next) ? 0 : 3;
  }

  _CCCL_DEVICE sum combine(sum& earlier, sum& later)
  {
    sum both = later;
    both.marks += earlier.marks & ~1;
    if (!earlier.is_closed() && later.ended() == (later.is_closed() ? 1 : 0))
    {
      both.last = op(earlier.last, later.last);
    }
    return both;
  }
};

// `Init` is NullType for an inclusive scan.
template <class ByKey, class Out, class Init>
struct scan_by_key : ByKey
{
  using typename ByKey::item;
  using typename ByKey::sum;

  Out out;
  Init init;

  _CCCL_DEVICE void store(int index, int /*count*/, item& /*loaded*/, [[maybe_unused]] sum& before, sum& through)
  {
    if constexpr (!::cuda::std::is_same_v<Init, NullType>)
    {
      through.last = init;
      if (index != 0 && !before.is_closed())
      {
        through.last = this->op(init, before.last);
      }
    }
    out[index] = through.last;
  }
};

// Writes the last key of each run, as stock does.
template <class ByKey, class KeysOut, class ValuesOut>
struct reduce_by_key : ByKey
{
  using typename ByKey::item;
  using typename ByKey::sum;

  KeysOut keys_out;
  ValuesOut values_out;
  int* total;

  _CCCL_DEVICE void store(int index, int count, item& loaded, sum& /*before*/, sum& through)
  {
    if (through.is_closed())
    {
      keys_out[through.ended() - 1]   = loaded.own;
      values_out[through.ended() - 1] = through.last;
    }
    if (index == count - 1)
    {
      *total = through.ended();
    }
  }
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
