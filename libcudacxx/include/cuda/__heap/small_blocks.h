// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Blocks in slabs: new slots from a dealer, or freed ones. One lane acts for all that want the same thing.

#pragma once

#include <cuda/__heap/slab_class.h>
#include <cuda/__kernel_memory/call_apart.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

struct block
{
  void* address     = nullptr;
  std::size_t bytes = 0; // At least what was asked for.
};

// The caller has a grant, so some bit is clear. Acquires the use that its last owner made of the slot.
[[nodiscard]] _CCCL_HOST_DEVICE inline unsigned take_slot(slot_word* words, unsigned slot_count,
                                                          scatter& random) noexcept
{
  const unsigned count = (slot_count + 31) / 32;
  for (unsigned word = random.below(count);;)
  {
    const slot_word real = word < slot_count / 32 ? ~slot_word{0} : low_bits(slot_count % 32);
    const slot_word free = ~atomically(words[word]).load(memory_order_relaxed) & real;
    if (free == 0)
    {
      word = word + 1 < count ? word + 1 : 0;
      continue;
    }
    const unsigned bit = nth_bit(free, random.below(count_of_bits(free)));
    if ((atomically(words[word]).fetch_or(slot_word{1} << bit, memory_order_acquire) >> bit & 1) == 0)
    {
      return 32 * word + bit;
    }
  }
}

// Null if the shard has no slot to spare.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void*
reuse_slot(const layout& heap, unsigned size_class, unsigned shard_number) noexcept
{
  const slab_class slabs{heap, size_class, shard_number};
  const lane_group group{heap.shards() + heap.shard_index(size_class, shard_number)};
  if (group.leads())
  {
    slabs.add_spare(-static_cast<long long>(group.size()));
  }

  scatter random;
  backoff wait;
  unsigned slab = none;
  for (unsigned served = 0;;)
  {
    grant granted;
    if (group.leads() && served < group.size())
    {
      granted = slabs.reserve(group.size() - served, random);
      if (granted.count == 0 && wait.is_overdue())
      {
        granted = {none, group.size() - served};
        slabs.add_spare(granted.count);
      }
    }
    granted = {group.from_leader(granted.slab), group.from_leader(granted.count)};
    slab    = group.rank() - served < granted.count ? granted.slab : slab;
    served += granted.count;
    if (!group.in_any_lane(served < group.size()))
    {
      break;
    }
    if (!group.in_any_lane(granted.count != 0))
    {
      wait.pause();
    }
  }
  group.order_memory();
  if (slab == none)
  {
    return nullptr;
  }
  const auto first    = page_view::of(heap, slab * pages_per_slab);
  const unsigned slot = take_slot(first.slot_words, slabs.slot_count(), random);
  return first.bytes + std::size_t{slot} * class_bytes(size_class);
}

[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void*
deal_slot(const layout& heap, unsigned size_class, unsigned dealer_number) noexcept
{
  return dealer{heap, size_class, dealer_number}.deal();
}

// Tries a shard's freed slots and a new slab, a few times. Then it goes round all that the class has left, more than
// once since slots move between shards, and then round the larger classes.
[[nodiscard]] _CCCL_HOST_DEVICE inline block search_for_slot(const layout& heap, unsigned size_class,
                                                             unsigned alignment, unsigned number) noexcept
{
  constexpr int builds = 4; // Bounded, or a stream of frees too small for a slab would keep it trying.
  CCCL_ASYNC_DETAIL_ROLLED
  for (int steps_left = builds + (3 << heap.shard_shift);; ++number)
  {
    const bool may_build = steps_left > 3 << heap.shard_shift;
    void* slot = slab_class{heap, size_class, number}.spare() > 0 ? reuse_slot(heap, size_class, number) : nullptr;
    if (slot == nullptr && (may_build ? !page_map{heap}.has_no_slab() : dealer{heap, size_class, number}.has_slots()))
    {
      slot = deal_slot(heap, size_class, may_build ? processor_number() : number);
    }
    if (slot != nullptr)
    {
      return {slot, class_bytes(size_class)};
    }
    CCCL_ASYNC_DETAIL_ROLLED
    for (--steps_left; steps_left == 0;)
    {
      ++size_class;
      if (size_class % size_count == 0 || class_bytes(size_class) > heap.largest_in_slab())
      {
        return {};
      }
      steps_left = (class_bytes(size_class) & (alignment - 1)) == 0 ? 1 << heap.shard_shift : 0;
    }
  }
}

// Has no address if no class that could serve has a slot, and no slab can be built.
[[nodiscard]] _CCCL_HOST_DEVICE inline block allocate_small(const layout& heap, unsigned size_class,
                                                            unsigned alignment) noexcept
{
  const dealer own{heap, size_class, processor_number()};
  const unsigned number = scatter::for_warp().below(heap.shard_count());
  const long long spare = slab_class{heap, size_class, number}.spare();
  const int tolerated   = own.tolerated_spare();
  void* const slot      = spare <= tolerated && tolerated >= 0 ? own.deal() : nullptr;
  return slot != nullptr ? block{slot, class_bytes(size_class)}
                         : call_apart<search_for_slot>(heap.stored(), size_class, alignment, number);
}

// `first` is the slab's first page, and `slab` what its word has been since the block was allocated.
[[nodiscard]] _CCCL_HOST_DEVICE inline bad_free free_small(const layout& heap, const page_view& first, slab_word slab,
                                                           void* block, std::size_t bytes) noexcept
{
  const unsigned size_class = slab.size_class();
  const slab_class slabs{heap, size_class, first.number / pages_per_slab};
  const auto offset   = static_cast<unsigned>(offset_from(first.bytes, block));
  const unsigned slot = offset / class_bytes(size_class);
  if (slot * class_bytes(size_class) != offset || slot >= slabs.slot_count())
  {
    return bad_free::foreign;
  }
  if (bytes > class_bytes(size_class))
  {
    return bad_free::too_long;
  }
  const dealer from{heap, size_class, slab.dealer_number()};
  const unsigned undealt_slots = slab.label() != 0 ? from.rest_in(slab, from.tickets()) : 0;
  if (slot + undealt_slots >= slabs.slot_count())
  {
    return bad_free::not_in_use;
  }

  // Lanes that allocated together mostly free together, and then clear neighbouring bits in one step.
  const lane_group group{first.slot_words};
  const lane_group run = group.split(group.from_previous(slot) + 1 != slot || slot % 32 == 0);
  group.order_memory();
  const slot_word bits = low_bits(run.size()) << (slot % 32 - run.rank());
  const slot_word before =
    run.from_leader(run.leads() ? atomically(first.slot_words[slot / 32]).fetch_and(~bits, memory_order_release) : 0);
  const bool was_in_use = (before >> slot % 32 & 1) != 0;
  const unsigned freed  = group.count_where(was_in_use);
  group.order_memory();
  if (group.leads() && freed != 0)
  {
    slabs.give_back(first.number / pages_per_slab, freed, undealt_slots);
  }
  return was_in_use ? bad_free::none : bad_free::not_in_use;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
