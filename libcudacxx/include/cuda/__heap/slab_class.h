// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The slabs of one size class: it finds slots in them, builds one when all are full, and gives up one that is empty.

#pragma once

#include <cuda/__heap/page_map.h>
#include <cuda/__heap/slab_set.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

// A slab's class, and how many of its slots are spoken for. Threads add to it first and look afterwards, so the count
// may be too high for a moment, also in a slab of another class or of none. Whoever added too much takes it off again.
struct slab_word
{
  static constexpr unsigned count_bits = 24;

  unsigned value;

  [[nodiscard]] _CCCL_HOST_DEVICE static unsigned empty_of(unsigned size_class) noexcept
  {
    return (size_class + 1) << count_bits;
  }

  // `none` if the pages are not a slab.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned size_class() const noexcept
  {
    return (value >> count_bits) - 1;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned count() const noexcept
  {
    return value & ((1U << count_bits) - 1);
  }
};

// The right to `count` of a slab's slots. If it has had no frees, they are those from `first` on.
struct grant
{
  unsigned slab  = none;
  unsigned first = 0;
  unsigned count = 0;
};

// `spare` decides only who builds and who gives up, and is relaxed. Where it is wrong for a moment it is too high,
// which makes threads wait rather than fail. Lowering a slab's count releases and raising it acquires, so that a slab
// is given up and built again only after every use.
class slab_class
{
public:
  _CCCL_HOST_DEVICE slab_class(const layout& heap, unsigned size_class) noexcept
      : heap_(heap)
      , class_(size_class)
      , slots_(heap.slots_per_slab(size_class))
  {}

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

  // One try, at any slab that has had room. It grants no slab if there is none.
  [[nodiscard]] _CCCL_HOST_DEVICE grant reserve(unsigned wanted, scatter& random) const noexcept
  {
    const unsigned slab = open().pick(random);
    if (slab == none)
    {
      return {};
    }
    const slab_word before{word(slab).fetch_add(wanted, memory_order_acquire)};
    const unsigned room = room_in(before);
    if (room < wanted)
    {
      lower_count(heap_, slab, wanted - room, memory_order_relaxed);
    }
    if (room <= wanted)
    {
      close(slab);
    }
    return {slab, before.count(), room < wanted ? room : wanted};
  }

  // Makes the caller a builder, unless the slabs that others have promised are enough. So a crowd builds only what it
  // needs, and builds it in parallel.
  [[nodiscard]] _CCCL_HOST_DEVICE bool promise_slab() const noexcept
  {
    const bool is_needed = add_spare(slots_) < 0;
    if (!is_needed)
    {
      add_spare(-static_cast<long long>(slots_));
    }
    return is_needed;
  }

  // Keeps the promise, or takes it back and grants no slab.
  [[nodiscard]] _CCCL_HOST_DEVICE grant build(unsigned wanted) const noexcept
  {
    const unsigned page = page_map{heap_}.claim_slab();
    if (page == none)
    {
      add_spare(-static_cast<long long>(slots_));
      return {};
    }
    const grant own{page / pages_per_slab, 0, wanted < slots_ ? wanted : slots_};
    atomically(counters().slabs).fetch_add(1, memory_order_relaxed);
    word(own.slab).fetch_add(slab_word::empty_of(class_) + own.count, memory_order_release);
    if (own.count < slots_)
    {
      open().insert(own.slab);
    }
    return own;
  }

  // Stops looking for as many of the slots as the class lacks, and gives their number. The rest are there to be found.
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

  // For slots whose bits have been cleared.
  _CCCL_HOST_DEVICE void give_back(unsigned slab, unsigned count) const noexcept
  {
    add_spare(count);
    lower_count(heap_, slab, count, memory_order_release);
  }

private:
  [[nodiscard]] _CCCL_HOST_DEVICE class_counters& counters() const noexcept
  {
    return heap_.head->classes[class_];
  }

  [[nodiscard]] _CCCL_HOST_DEVICE slab_set open() const noexcept
  {
    return {heap_, class_};
  }

  [[nodiscard]] _CCCL_HOST_DEVICE ::cuda::atomic_ref<unsigned, ::cuda::thread_scope_device>
  word(unsigned slab) const noexcept
  {
    return atomically(heap_.slab_words()[slab]);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned room_in(slab_word slab) const noexcept
  {
    return slab.size_class() == class_ && slab.count() < slots_ ? slots_ - slab.count() : 0;
  }

  _CCCL_HOST_DEVICE void close(unsigned slab) const noexcept
  {
    open().erase(slab);
    if (room_in({word(slab).load(memory_order_relaxed)}) != 0)
    {
      open().insert(slab);
    }
  }

  // Acts for whichever class has the slab now.
  _CCCL_HOST_DEVICE static void lower_count(const layout& heap, unsigned slab, unsigned count,
                                            ::cuda::std::memory_order order) noexcept
  {
    const slab_word before{atomically(heap.slab_words()[slab]).fetch_sub(count, order)};
    if (before.size_class() == none)
    {
      return;
    }
    const slab_class owner{heap, before.size_class()};
    if (before.count() == count && try_give_up(heap, before.size_class(), slab))
    {
      return;
    }
    if (owner.room_in(before) == 0 && owner.room_in({before.value - count}) != 0)
    {
      owner.open().insert(slab);
    }
  }

  // Fails if a thread has come in since the slab was empty. The last to leave will try again.
  [[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE static bool
  try_give_up(layout heap, unsigned size_class, unsigned slab) noexcept
  {
    const slab_class owner{heap, size_class};
    unsigned empty = slab_word::empty_of(size_class);
    if (!owner.word(slab).compare_exchange_strong(empty, 0, memory_order_acquire, memory_order_relaxed))
    {
      return false;
    }
    owner.open().erase(slab); // No second look: nobody can build it again before its pages are released.
    atomically(owner.counters().slabs).fetch_sub(1, memory_order_relaxed);
    page_map{heap}.release(slab * pages_per_slab, pages_per_slab);
    owner.add_spare(-static_cast<long long>(owner.slots_));
    return true;
  }

  layout heap_;
  unsigned class_;
  unsigned slots_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
