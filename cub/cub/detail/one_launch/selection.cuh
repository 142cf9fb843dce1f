// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The job of `scan` that keeps some items. A *test* says which, and a *sink* puts them in their places.
//
// Either may need more of an index than the item itself. That is its `extra`, which it loads beside the item.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/operands.cuh>
#include <cub/util_type.cuh>

#include <cuda/std/__functional/invoke.h>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

struct needs_no_extra
{
  using extra = NullType;

  _CCCL_DEVICE void load(int /*index*/, extra& /*loaded*/) {}
};

template <class Column>
struct needs_column
{
  using extra = it_value_t<Column>;

  Column column;

  _CCCL_DEVICE void load(int index, extra& loaded)
  {
    loaded = column[index];
  }
};

// Tests. `wanted` is the answer of the predicate that keeps an item.

template <class Stencil, class Predicate>
struct satisfies : needs_column<Stencil>
{
  Predicate predicate;
  bool wanted;

  template <class T>
  _CCCL_DEVICE bool keeps(int /*index*/, T& /*value*/, it_value_t<Stencil>& flag)
  {
    return static_cast<bool>(::cuda::std::invoke(predicate, flag)) == wanted;
  }
};

// No stencil, as Thrust says it.
template <class Predicate>
struct satisfies<NullType*, Predicate> : needs_column<NullType*>
{
  Predicate predicate;
  bool wanted;

  _CCCL_DEVICE void load(int /*index*/, NullType& /*loaded*/) {}

  template <class T>
  _CCCL_DEVICE bool keeps(int /*index*/, T& value, NullType& /*flag*/)
  {
    return static_cast<bool>(::cuda::std::invoke(predicate, value)) == wanted;
  }
};

// In place, the tile before may already have written the item before this tile's first. If so it has kept all its items
// where they were.
template <class In, class Equal>
struct starts_run
{
  using extra = it_value_t<In>;

  In in;
  Equal equal;

  _CCCL_DEVICE void load(int index, extra& previous)
  {
    if (index != 0)
    {
      previous = in[index - 1];
    }
  }

  _CCCL_DEVICE bool keeps(int index, extra& value, extra& previous)
  {
    return index == 0 || !equal(previous, value);
  }
};

// Sinks. `place` counts the items before this one that had the same fate.

template <class Out>
struct write_kept : needs_no_extra
{
  Out out;

  template <class T>
  _CCCL_DEVICE void write(bool kept, int place, T& value, extra& /*loaded*/)
  {
    if (kept)
    {
      one_launch::put(out, place, value);
    }
  }
};

template <class Values, class KeysOut, class ValuesOut>
struct write_kept_pairs : needs_column<Values>
{
  KeysOut keys_out;
  ValuesOut values_out;

  template <class Key>
  _CCCL_DEVICE void write(bool kept, int place, Key& key, it_value_t<Values>& value)
  {
    if (kept)
    {
      one_launch::put_at(keys_out, place, key);
      one_launch::put_at(values_out, place, value);
    }
  }
};

template <class KeptOut, class RejectedOut>
struct write_apart : needs_no_extra
{
  KeptOut kept_out;
  RejectedOut rejected_out;

  template <class T>
  _CCCL_DEVICE void write(bool kept, int place, T& value, extra& /*loaded*/)
  {
    if (kept)
    {
      one_launch::put_at(kept_out, place, value);
    }
    else
    {
      one_launch::put_at(rejected_out, place, value);
    }
  }
};

template <class In, class Test, class Sink, class Total = write_to<int>>
struct selection
{
  using sum = int;

  struct item
  {
    it_value_t<In> value;
    typename Test::extra for_test;
    typename Sink::extra for_sink;
    bool kept;
  };

  static constexpr bool has_total       = true;
  static constexpr bool has_second_step = false;

  In in;
  Test test;
  Sink sink;
  Total total;
  bool may_overwrite_other_tiles;

  _CCCL_DEVICE void load(int index, int /*count*/, item& loaded)
  {
    loaded.value = in[index];
    test.load(index, loaded.for_test);
    sink.load(index, loaded.for_sink);
  }

  _CCCL_DEVICE sum term(int index, int /*count*/, item& loaded)
  {
    loaded.kept = test.keeps(index, loaded.value, loaded.for_test);
    return loaded.kept ? 1 : 0;
  }

  _CCCL_DEVICE static sum combine(sum earlier, sum later)
  {
    return earlier + later;
  }

  template <class Before, class Through>
  _CCCL_DEVICE void store(int index, int /*count*/, item& loaded, Before /*before*/, Through through)
  {
    const int kept = through();
    sink.write(loaded.kept, loaded.kept ? kept - 1 : index - kept, loaded.value, loaded.for_sink);
  }

  _CCCL_DEVICE void finish(int count, sum kept)
  {
    total(kept, count);
  }
};

// The rejected items would overwrite some that later tiles have yet to read. So the first step writes both kinds to
// temporary storage, with `total`, and the second copies them back.
template <class In, class Test>
struct partition_in_place : selection<In, Test, write_apart<it_value_t<In>*, it_value_t<In>*>>
{
  static constexpr bool has_second_step = true;

  bool is_stable; // If not, the rejected items are reversed, as stock leaves them.
  int* result;

  template <int Rows>
  _CCCL_DEVICE void second_step(int first, int stride, int end, int count)
  {
    const int kept = *this->total.at;
    if (first == 0)
    {
      *result = kept;
    }
    it_value_t<In> values[Rows]; // NOLINT(modernize-avoid-c-arrays)
#pragma unroll
    for (int row = 0; row < Rows; ++row)
    {
      if (const int index = first + (row * stride); index < end)
      {
        values[row] = *(index < kept ? this->sink.kept_out + index
                                     : this->sink.rejected_out + (is_stable ? index - kept : count - 1 - index));
      }
    }
#pragma unroll
    for (int row = 0; row < Rows; ++row)
    {
      if (const int index = first + (row * stride); index < end)
      {
        this->in[index] = values[row];
      }
    }
  }
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
