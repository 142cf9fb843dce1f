// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The slabs in one shard of a size class: it finds their freed slots, and gives up a slab that is empty.

#pragma once

#include <cuda/__heap/dealer.h>
#include <cuda/__heap/slab_set.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

// The right to `count` of a slab's slots.
struct grant
{
  unsigned slab  = none;
  unsigned count = 0;
};

// The number of a slab picks the shard that has it.
//
// `spare` decides only who looks and who gives up, and is relaxed. Where it is wrong for a moment it is too high,
// which makes threads wait rather than fail. Lowering a slab's count releases and raising it acquires, so that a slab
// is given up and built again only after every use.
class slab_class : public shard_view
{
public:
  using shard_view::shard_view;

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned slot_count() const noexcept
  {
    return slots_;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE long long spare() const noexcept
  {
    return atomically(counters().spare).load(memory_order_relaxed);
  }

  // Gives the value before. Threads take what they will look for off it first.
  _CCCL_HOST_DEVICE long long add_spare(long long slot_count) const noexcept // NOLINT(modernize-use-nodiscard)
  {
    return atomically(counters().spare).fetch_add(slot_count, memory_order_relaxed);
  }

  // One try, at any slab that has had room. Where the shard lacks slots, a grant without a slab counts the requests
  // that it refuses.
  [[nodiscard]] _CCCL_HOST_DEVICE grant reserve(unsigned wanted, scatter& random) const noexcept
  {
    const unsigned picked = open().pick(random);
    if (picked == none)
    {
      return {none, spare() < 0 ? withdraw(wanted) : 0};
    }
    const unsigned slab = picked << heap_->shard_shift | shard_number();
    const unsigned room = room_in({word(*heap_, slab).fetch_add(wanted, memory_order_acquire)});
    if (room < wanted)
    {
      settle(heap_->stored(), slab, {word(*heap_, slab).fetch_sub(wanted - room, memory_order_relaxed)}, wanted - room);
    }
    if (room <= wanted)
    {
      close(slab);
    }
    return {slab, room < wanted ? room : wanted};
  }

  // For slots whose bits have been cleared. Its dealer has had no more than `undealt_slots` since they were in use.
  _CCCL_HOST_DEVICE void give_back(unsigned slab, unsigned count, unsigned undealt_slots = 0) const noexcept
  {
    add_spare(count);
    const slab_word before{word(*heap_, slab).fetch_sub(count, memory_order_release)};
    if (before.count() >= slots_ || before.count() - count <= undealt_slots)
    {
      settle(heap_->stored(), slab, before, count);
    }
  }

  // Makes spare slots of those that a dealer has left. No thread may be allocating.
  _CCCL_HOST_DEVICE static void recall(const layout& heap, unsigned size_class, unsigned dealer_number) noexcept
  {
    const dealer from{heap, size_class, dealer_number};
    if (const undealt rest = from.retire(from.tickets()); rest.count != 0)
    {
      settle(heap, rest.slab, take_back(heap, rest), rest.count);
    }
  }

private:
  [[nodiscard]] _CCCL_HOST_DEVICE slab_set open() const noexcept
  {
    return {*heap_, at_};
  }

  [[nodiscard]] _CCCL_HOST_DEVICE static global_atomic<std::uint64_t> word(const layout& heap, unsigned slab) noexcept
  {
    return atomically(heap.slab_word_of(slab));
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned room_in(slab_word slab) const noexcept
  {
    return slab.size_class() == class_ && slab.count() < slots_ ? slots_ - slab.count() : 0;
  }

  // Stops looking for as many of the slots as the shard lacks, and gives their number. The rest are there to be found.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned withdraw(unsigned wanted) const noexcept
  {
    const long long lacking = -add_spare(wanted);
    if (lacking >= wanted)
    {
      return wanted;
    }
    const unsigned withdrawn = lacking > 0 ? static_cast<unsigned>(lacking) : 0;
    add_spare(-static_cast<long long>(wanted - withdrawn));
    return withdrawn;
  }

  _CCCL_HOST_DEVICE void close(unsigned slab) const noexcept
  {
    open().erase(slab >> heap_->shard_shift);
    if (room_in({word(*heap_, slab).load(memory_order_relaxed)}) != 0)
    {
      open().insert(slab >> heap_->shard_shift);
    }
  }

  // Gives the slab's word before, without the label.
  [[nodiscard]] _CCCL_HOST_DEVICE static slab_word take_back(const layout& heap, undealt rest) noexcept
  {
    slab_class{heap, rest.size_class, rest.slab}.add_spare(rest.count);
    return {word(heap, rest.slab).fetch_sub(rest.label + rest.count, memory_order_release) - rest.label};
  }

  // Does what follows from a fall in a slab's count, for whichever class has the slab now.
  CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE static void settle(const layout& heap, unsigned slab,
                                                                     slab_word before, unsigned fall) noexcept
  {
    while (before.size_class() != none)
    {
      const slab_class owner{heap, before.size_class(), slab};
      if (before.count() == fall && owner.try_give_up(slab))
      {
        return;
      }
      if (owner.room_in(before) == 0 && owner.room_in({before.value - fall}) != 0)
      {
        owner.open().insert(slab >> heap.shard_shift);
      }
      const undealt rest = before.label() != 0 ? retire_if_unused(heap, slab) : undealt{};
      if (rest.count == 0)
      {
        return;
      }
      slab   = rest.slab;
      before = take_back(heap, rest);
      fall   = rest.count;
    }
  }

  // If only its dealer holds slots of the slab. Acquires the tickets of all that have been freed.
  [[nodiscard]] _CCCL_HOST_DEVICE static undealt retire_if_unused(const layout& heap, unsigned slab) noexcept
  {
    const slab_word now{word(heap, slab).load(memory_order_acquire)};
    if (now.label() == 0)
    {
      return {};
    }
    const dealer from{heap, now.size_class(), now.dealer_number()};
    const unsigned taken = from.tickets();
    return from.rest_in(now, taken) == now.count() ? from.retire(taken) : undealt{};
  }

  // Fails if a thread has come in since the slab was empty. The last to leave will try again.
  [[nodiscard]] _CCCL_HOST_DEVICE bool try_give_up(unsigned slab) const noexcept
  {
    std::uint64_t empty = slab_word::empty_of(class_);
    if (!word(*heap_, slab).compare_exchange_strong(empty, 0, memory_order_acquire, memory_order_relaxed))
    {
      return false;
    }
    // No second look: nobody can build it again before its pages are released.
    open().erase(slab >> heap_->shard_shift);
    atomically(counters().slabs).fetch_sub(1, memory_order_relaxed);
    page_map{*heap_}.release(slab * pages_per_slab, pages_per_slab);
    add_spare(-static_cast<long long>(slots_));
    return true;
  }
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
