// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Deals out the slots of new slabs by ticket, so that a crowd builds just the slabs that it needs, all at once.

#pragma once

#include <cuda/__heap/page_map.h>
#include <cuda/__heap/shard_view.h>
#include <cuda/__heap/slab_word.h>
#include <cuda/__kernel_memory/lane_group.h>
#include <cuda/__kernel_memory/stop.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

// A slab on a board. Its place is used again once the holders of all its tickets have read it.
struct posting
{
  static constexpr unsigned no_slab = low_bits(26);

  std::uint64_t value;

  // Counts from 1, since the board begins as zeroes.
  [[nodiscard]] _CCCL_HOST_DEVICE static unsigned lap_of(unsigned turn) noexcept
  {
    return (turn / board_places + 1) % (turn_period / board_places);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE static posting of(unsigned lap, unsigned slab, unsigned unread) noexcept
  {
    return {std::uint64_t{lap} << 40 | std::uint64_t{slab} << 14 | unread};
  }

  // clang-format off
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned lap() const noexcept { return static_cast<unsigned>(value >> 40); }
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned slab() const noexcept { return static_cast<unsigned>(value >> 14) & no_slab; }
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned unread() const noexcept { return static_cast<unsigned>(value) & low_bits(14); }
  // clang-format on
};

// The slots that a dealer has given up, whose bits are clear again.
struct undealt
{
  unsigned slab       = none;
  unsigned size_class = 0;
  unsigned count      = 0;
  std::uint64_t label = 0; // For the caller to take off the slab.
};

// A ticket, divided by the slots in a slab, gives a turn and a slot. The holder of slot 0 builds the turn's slab, with
// every slot marked as in use, and posts it. So the others write nothing to the slab. Posting releases and reading
// acquires, and the tickets are relaxed. A thread waits only for holders of earlier tickets, which are running.
class dealer : public shard_view
{
public:
  using shard_view::shard_view;

  [[nodiscard]] _CCCL_HOST_DEVICE static unsigned rest_after(unsigned tickets, unsigned per_slab) noexcept
  {
    const unsigned dealt = tickets % per_slab;
    return dealt != 0 ? per_slab - dealt : 0;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE int tolerated_spare() const noexcept
  {
    return atomically(counters().tolerated_spare).load(memory_order_relaxed);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned tickets() const noexcept
  {
    return atomically(counters().tickets).load(memory_order_relaxed);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE bool has_slots() const noexcept
  {
    return rest_after(tickets(), slots_) != 0;
  }

  // How many of the slab's last slots are still the dealer's, after that many tickets.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned rest_in(slab_word slab, unsigned taken) const noexcept
  {
    return slab.label() == label(taken / slots_) ? rest_after(taken, slots_) : 0;
  }

  // Null if the ticket's slab could not be built.
  [[nodiscard]] _CCCL_HOST_DEVICE void* deal() const noexcept
  {
    const lane_group group{&counters()};
    const unsigned ticket =
      group.from_leader(group.leads() ? atomically(counters().tickets).fetch_add(group.size(), memory_order_relaxed)
                                      : 0)
      + group.rank();
    const unsigned turn   = ticket / slots_;
    const unsigned slot   = ticket % slots_;
    const lane_group part = group.split(slot == 0);

    const bool builds = part.leads() && slot == part.rank();
    posting own       = builds ? build(heap_->stored(), class_, at_, turn) : posting{};
    // The whole warp stays in the loop: a lane that waited outside it could hold up one that others are waiting for.
    bool is_waiting = part.leads();
    for (backoff wait;; pause(wait))
    {
      is_waiting = is_waiting && !(builds ? try_post(turn, own, part.size()) : try_read(turn, own, part.size()));
      if (!part.in_any_lane(is_waiting))
      {
        break;
      }
    }
    const unsigned slab = part.from_leader(own.slab());
    part.order_memory();
    if (slab == posting::no_slab)
    {
      return nullptr;
    }
    if (slot + 1 == slots_)
    {
      atomically(heap_->slab_word_of(slab)).fetch_sub(label(turn), memory_order_relaxed);
    }
    return page_view::of(*heap_, slab * pages_per_slab).bytes + std::size_t{slot} * class_bytes(class_);
  }

  // Takes the rest of the current slab's tickets, if `taken` is still their number.
  [[nodiscard]] _CCCL_HOST_DEVICE undealt retire(unsigned taken) const noexcept
  {
    const unsigned rest = rest_after(taken, slots_);
    if (rest == 0 || !atomically(counters().tickets).compare_exchange_strong(taken, taken + rest, memory_order_relaxed))
    {
      return {};
    }
    posting found{};
    for (backoff wait; !try_read(taken / slots_, found, rest);)
    {
      pause(wait);
    }
    if (found.slab() == posting::no_slab)
    {
      return {};
    }
    slot_word* const words = page_view::of(*heap_, found.slab() * pages_per_slab).slot_words;
    const unsigned first   = slots_ - rest;
    atomically(words[first / 32]).fetch_and(~(~slot_word{0} << first % 32), memory_order_relaxed);
    CCCL_ASYNC_DETAIL_ROLLED
    for (unsigned word = first / 32 + 1; 32 * word < slots_; ++word)
    {
      atomically(words[word]).store(0, memory_order_relaxed);
    }
    return {found.slab(), class_, rest, label(taken / slots_)};
  }

private:
  [[nodiscard]] _CCCL_HOST_DEVICE std::uint64_t label(unsigned turn) const noexcept
  {
    return slab_word::label_of(shard_number(), turn);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE global_atomic<std::uint64_t> place(unsigned turn) const noexcept
  {
    return atomically(heap_->boards()[at_][turn % board_places]);
  }

  // Both count `readers` as having read.

  [[nodiscard]] _CCCL_HOST_DEVICE bool try_post(unsigned turn, posting built, unsigned readers) const noexcept
  {
    const posting last{place(turn).load(memory_order_relaxed)};
    const bool is_free = last.unread() == 0 && last.lap() == posting::lap_of(turn - board_places);
    if (is_free)
    {
      place(turn).store(built.value - readers, memory_order_release);
    }
    return is_free;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE bool try_read(unsigned turn, posting& found, unsigned readers) const noexcept
  {
    found = {place(turn).load(memory_order_acquire)};
    if (found.lap() != posting::lap_of(turn))
    {
      return false;
    }
    place(turn).fetch_sub(readers, memory_order_relaxed);
    return true;
  }

  _CCCL_HOST_DEVICE static void pause(backoff& wait) noexcept
  {
    if (wait.is_overdue())
    {
      ::cccl_async::stop("cccl-async: a heap has waited for seconds for %s\n", "a slab, so its state is damaged");
    }
    wait.pause(3); // With less, a crowd's polling can slow the builder that it waits for.
  }

  // Gives the tickets that the turn has had. Later ones then get a try of their own.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned end_turn(unsigned turn) const noexcept
  {
    for (unsigned taken = tickets(); (taken / slots_ - turn) % turn_period == 0;)
    {
      if (atomically(counters().tickets)
            .compare_exchange_weak(taken, taken + rest_after(taken, slots_), memory_order_relaxed))
      {
        return taken % slots_;
      }
    }
    return slots_;
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE static posting
  build(const layout& stored, unsigned size_class, unsigned number, unsigned turn) noexcept
  {
    const layout heap = stored; // In one trip, since a crowd is waiting.
    const dealer own{heap, size_class, number};
    if (turn == turn_period)
    {
      atomically(own.counters().tickets).fetch_sub(turn_period * own.slots_, memory_order_relaxed);
    }
    const auto tolerated = atomically(own.counters().tolerated_spare);
    const unsigned end   = atomically(heap.head->end_page).load(memory_order_relaxed);
    const unsigned page  = page_map{heap}.claim_slab();
    if (page == none)
    {
      tolerated.store(-1, memory_order_relaxed);
      return posting::of(posting::lap_of(turn), posting::no_slab, own.end_turn(turn));
    }
    const unsigned slab = page / pages_per_slab;
    atomically(heap.slab_word_of(slab))
      .fetch_add(slab_word::empty_of(own.class_) + own.label(turn) + own.slots_, memory_order_relaxed);
    atomically(heap.shards()[heap.shard_index(own.class_, slab)].slabs).fetch_add(1, memory_order_relaxed);
    set_first_bits(page_view::of(heap, page).slot_words, own.slots_);
    // A new slot is quicker than a freed one. So a class may leave 1/128 of the heap in gaps, while it is mostly empty.
    const unsigned gap_slabs = page < end / 4 ? end / pages_per_slab / 128 >> heap.shard_shift : 0;
    tolerated.store(static_cast<int>(gap_slabs * own.slots_), memory_order_relaxed);
    return posting::of(posting::lap_of(turn), slab, own.slots_);
  }

  _CCCL_HOST_DEVICE static void set_first_bits(slot_word* words, unsigned count) noexcept
  {
    unsigned bit = 0;
    CCCL_ASYNC_DETAIL_ROLLED
    for (; bit + 128 <= count; bit += 128)
    {
      *reinterpret_cast<four_words*>(words + bit / 32) = {{~0U, ~0U, ~0U, ~0U}};
    }
    CCCL_ASYNC_DETAIL_ROLLED
    for (; bit < count; bit += 32)
    {
      words[bit / 32] = low_bits(count - bit < 32 ? count - bit : 32);
    }
  }
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
