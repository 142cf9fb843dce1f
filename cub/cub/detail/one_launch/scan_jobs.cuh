// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The jobs of `scan` that combine values: over a whole range, or over each run of equal keys.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/operands.cuh>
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

  static constexpr bool has_total                 = false;
  static constexpr bool may_overwrite_other_tiles = false;
  static constexpr bool has_second_step           = false;

  In in;
  Out out;
  Op op;
  Init init;

  _CCCL_DEVICE void load(int index, int /*count*/, item& loaded)
  {
    loaded = in[index];
  }

  _CCCL_DEVICE sum term([[maybe_unused]] int index, int /*count*/, item& loaded)
  {
    if constexpr (!::cuda::std::is_same_v<Init, NullType>)
    {
      if (index == 0)
      {
        sum start = one_launch::value_in(init);
        return combine(start, loaded);
      }
    }
    return loaded;
  }

  _CCCL_DEVICE sum combine(sum& earlier, sum& later)
  {
    sum both = later;
    both     = op(earlier, later);
    return both;
  }

  template <class Before, class Through>
  _CCCL_DEVICE void store(int index, int /*count*/, item& /*loaded*/, [[maybe_unused]] Before before,
                          [[maybe_unused]] Through through)
  {
    if constexpr (Exclusive)
    {
      sum scanned = index != 0 ? before() : one_launch::value_in(init);
      out[index]  = scanned;
    }
    else
    {
      sum scanned = through();
      out[index]  = scanned;
    }
  }
};

// A stretch of items, as a scan by key sees it.
template <class Value>
struct runs
{
  Value last; // Its last run's values, combined.
  unsigned marks; // Twice the number of runs that end before its last item, plus 1 if that ends one.

  [[nodiscard]] _CCCL_DEVICE int ended() const
  {
    return static_cast<int>((marks + 1) / 2);
  }

  [[nodiscard]] _CCCL_DEVICE bool is_closed() const
  {
    return (marks & 1U) != 0;
  }
};

// A run's end is found by looking at the next key, rather than its start by the one before. The next tile writes only
// when it has this one's sum, which depends on that key. So a scan's output may be its keys, with no fence.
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

  static constexpr bool has_second_step = false;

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

  _CCCL_DEVICE sum term(int index, int count, item& loaded)
  {
    return {loaded.value, index + 1 < count && equal(loaded.own, loaded.next) ? 0U : 1U};
  }

  _CCCL_DEVICE sum combine(sum& earlier, sum& later)
  {
    sum both = later;
    both.marks += (earlier.marks + 1) & ~1U;
    if (!earlier.is_closed() && later.marks < 2)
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

  static constexpr bool has_total                 = false;
  static constexpr bool may_overwrite_other_tiles = false;

  Out out;
  Init init;

  template <class Before, class Through>
  _CCCL_DEVICE void store(int index, int /*count*/, item& /*loaded*/, [[maybe_unused]] Before before,
                          [[maybe_unused]] Through through)
  {
    if constexpr (::cuda::std::is_same_v<Init, NullType>)
    {
      sum scanned = through();
      out[index]  = scanned.last;
    }
    else
    {
      auto start   = one_launch::value_in(init);
      auto scanned = start;
      if (sum earlier = index != 0 ? before() : sum{start, 1}; !earlier.is_closed())
      {
        scanned = this->op(start, earlier.last);
      }
      out[index] = scanned;
    }
  }
};

// Writes the last key of each run, as stock does.
template <class ByKey, class KeysOut, class ValuesOut, class Total = write_to<int>>
struct reduce_by_key : ByKey
{
  using typename ByKey::item;
  using typename ByKey::sum;

  static constexpr bool has_total = true;

  KeysOut keys_out;
  ValuesOut values_out;
  Total total;
  bool may_overwrite_other_tiles;

  template <class Before, class Through>
  _CCCL_DEVICE void store(int /*index*/, int /*count*/, item& loaded, Before /*before*/, Through through)
  {
    sum scanned = through();
    if (scanned.is_closed())
    {
      one_launch::put_at(keys_out, scanned.ended() - 1, loaded.own);
      one_launch::put_at(values_out, scanned.ended() - 1, scanned.last);
    }
  }

  _CCCL_DEVICE void finish(int count, const sum& whole)
  {
    total(whole.ended(), count);
  }
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
