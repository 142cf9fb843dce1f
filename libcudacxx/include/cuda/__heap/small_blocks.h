// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Blocks in slabs. One lane reserves slots for all that want the same class, and then each sets a bit for its own.

#pragma once

#include <cuda/__heap/slab_class.h>
#include <cuda/__kernel_memory/lane_group.h>
#include <cuda/__kernel_memory/stop.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

// What a leader does for its group. No step waits, so lanes that wait for each other's slabs cannot deadlock.
class slot_search
{
public:
  // A grant without a slab refuses as many lanes as it counts.
  [[nodiscard]] _CCCL_HOST_DEVICE grant step(const layout& heap, unsigned size_class, unsigned wanted, bool is_overdue,
                                             scatter& random) noexcept
  {
    const slab_class slabs{heap, size_class};
    if (is_overdue)
    {
      slabs.add_spare(wanted);
      return {none, 0, wanted};
    }
    grant granted = slabs.reserve(wanted, random);
    if (granted.slab == none && slabs.spare() < 0)
    {
      granted = supply(heap, size_class, wanted, failed_builds_ < 4);
      failed_builds_ += granted.first == none ? 1 : 0;
    }
    return granted;
  }

private:
  // A build that fails gives `none` as its first slot.
  [[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE static grant
  supply(layout heap, unsigned size_class, unsigned wanted, bool may_build) noexcept
  {
    const slab_class slabs{heap, size_class};
    if (!may_build || page_map{heap}.has_no_slab())
    {
      return {none, 0, slabs.withdraw(wanted)};
    }
    if (!slabs.promise_slab())
    {
      return {};
    }
    const grant built = slabs.build(wanted);
    return built.slab != none ? built : grant{none, none, 0};
  }

  unsigned failed_builds_ = 0; // Bounded, or a stream of frees too small for a slab would keep it trying.
};

// The caller has a grant, so some bit is clear. Acquires the use that its last owner made of the slot.
[[nodiscard]] _CCCL_HOST_DEVICE inline unsigned take_slot(slot_word* words, unsigned slot_count, unsigned likely,
                                                          scatter& random) noexcept
{
  const unsigned count = (slot_count + 31) / 32;
  for (unsigned slot = likely, word = random.below(count);;)
  {
    const slot_word bit = slot_word{1} << (slot % 32);
    if ((atomically(words[slot / 32]).fetch_or(bit, memory_order_acquire) & bit) == 0)
    {
      return slot;
    }
    for (;; word = word + 1 < count ? word + 1 : 0)
    {
      const slot_word real = word < slot_count / 32 ? ~slot_word{0} : (slot_word{1} << (slot_count % 32)) - 1;
      if (const slot_word free = ~atomically(words[word]).load(memory_order_relaxed) & real; free != 0)
      {
        slot = 32 * word + nth_bit(free, random.below(count_of_bits(free)));
        break;
      }
    }
  }
}

// Null if the class has no slot to spare, and no slab can be built.
[[nodiscard]] _CCCL_HOST_DEVICE inline void* allocate_small(const layout& heap, unsigned size_class) noexcept
{
  const slab_class slabs{heap, size_class};
  const lane_group group{&heap.head->classes[size_class]};
  if (group.leads())
  {
    slabs.add_spare(-static_cast<long long>(group.size()));
  }

  scatter random;
  slot_search search;
  backoff wait;
  grant own;
  for (unsigned served = 0;;)
  {
    grant granted;
    if (group.leads() && served < group.size())
    {
      granted = search.step(heap, size_class, group.size() - served, wait.is_overdue(), random);
    }
    granted = {group.from_leader(granted.slab), group.from_leader(granted.first), group.from_leader(granted.count)};
    if (group.rank() >= served && group.rank() - served < granted.count)
    {
      own = {granted.slab, granted.first + group.rank() - served, 1};
    }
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
  if (own.slab == none)
  {
    return nullptr;
  }
  const auto slab = page_view::of(heap, own.slab * pages_per_slab);
  return slab.bytes
         + std::size_t{take_slot(slab.slot_words, slabs.slot_count(), own.first, random)} * class_bytes(size_class);
}

// `slab` is the first page of one.
[[nodiscard]] _CCCL_HOST_DEVICE inline bad_free free_small(const layout& heap, const page_view& slab,
                                                           unsigned size_class, void* block, std::size_t bytes) noexcept
{
  const slab_class slabs{heap, size_class};
  const auto offset   = static_cast<unsigned>(offset_from(slab.bytes, block));
  const unsigned slot = offset / class_bytes(size_class);
  if (slot * class_bytes(size_class) != offset || slot >= slabs.slot_count())
  {
    return bad_free::foreign;
  }
  if (bytes > class_bytes(size_class))
  {
    return bad_free::too_long;
  }
  const slot_word bit = slot_word{1} << (slot % 32);
  if ((atomically(slab.slot_words[slot / 32]).fetch_and(~bit, memory_order_release) & bit) == 0)
  {
    return bad_free::not_in_use;
  }
  const lane_group group{slab.slot_words};
  group.order_memory();
  if (group.leads())
  {
    slabs.give_back(slab.number / pages_per_slab, group.size());
  }
  return bad_free::none;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
