// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A set of slabs that threads pick from at random, so that they do not all queue at one.

#pragma once

#include <cuda/__heap/layout.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

// A 64-ary tree of bits, in which bit b of node n stands for node 64n + b + 1, and slabs are the nodes past the leaves.
//
// It is only a hint, but one that is never lost. Whoever clears a bit looks afterwards at what it stood for, and sets
// it again if need be. Setting releases and clearing acquires, so either that look sees the change, or the bit is set
// after it was cleared.
class slab_set
{
public:
  _CCCL_HOST_DEVICE slab_set(const layout& heap, unsigned shard_at) noexcept
      : nodes_(heap.open_slabs(shard_at))
      , first_slab_(64 * heap.first_leaf + 1)
  {}

  // May give `none` although there is a slab. It then mends the tree for the next try.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned pick(scatter& random) const noexcept
  {
    unsigned node = 0;
    CCCL_ASYNC_DETAIL_ROLLED
    while (node < first_slab_)
    {
      const bitmap_word children = atomically(nodes_[node]).load(memory_order_relaxed);
      if (children == 0)
      {
        prune(node);
        return none;
      }
      node = 64 * node + nth_bit(children, random.below(count_of_bits(children))) + 1;
    }
    return node - first_slab_;
  }

  _CCCL_HOST_DEVICE void insert(unsigned slab) const noexcept
  {
    set(first_slab_ + slab);
  }

  // The caller must then look at the slab again.
  _CCCL_HOST_DEVICE void erase(unsigned slab) const noexcept
  {
    const unsigned node = first_slab_ + slab;
    if (clear_is_last(node))
    {
      prune(parent_of(node));
    }
  }

private:
  [[nodiscard]] _CCCL_HOST_DEVICE static unsigned parent_of(unsigned node) noexcept
  {
    return (node - 1) / 64;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE static bitmap_word bit_of(unsigned node) noexcept
  {
    return bitmap_word{1} << ((node - 1) % 64);
  }

  _CCCL_HOST_DEVICE void set(unsigned node) const noexcept
  {
    CCCL_ASYNC_DETAIL_ROLLED
    while (node != 0 && atomically(nodes_[parent_of(node)]).fetch_or(bit_of(node), memory_order_release) == 0)
    {
      node = parent_of(node);
    }
  }

  [[nodiscard]] _CCCL_HOST_DEVICE bool clear_is_last(unsigned node) const noexcept
  {
    return atomically(nodes_[parent_of(node)]).fetch_and(~bit_of(node), memory_order_acquire) == bit_of(node);
  }

  // Takes a node that was seen empty out of its parent, and so on upwards.
  _CCCL_HOST_DEVICE void prune(unsigned node) const noexcept
  {
    CCCL_ASYNC_DETAIL_ROLLED
    for (bool emptied = true; emptied && node != 0; node = parent_of(node))
    {
      emptied = clear_is_last(node);
      if (atomically(nodes_[node]).load(memory_order_relaxed) != 0)
      {
        set(node);
        return;
      }
    }
  }

  bitmap_word* nodes_;
  unsigned first_slab_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
