// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Freed blocks, kept for the stream that used them last.

#pragma once

#include <cuda/__stream_pool/cache_slot.h>

#include <array>
#include <cstdint>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// A set-associative table: a stream's id picks a set of slots. A block stays in its slot while it is lent, so that a
// warm allocation and its free are one compare-and-swap each. Makes no CUDA call.
//
// `take`, `find_loan`, `end_loan`, `byte_limit`, `size_class` and `take_census` need no lock. Everything else needs the
// pool's mutex.
class stream_cache
{
public:
  static constexpr unsigned set_bits    = 8;
  static constexpr std::size_t ways     = 16;
  static constexpr std::size_t capacity = ways << set_bits;

  // A resident block has no fence, so only its own stream or a wait for the device can evict it. Its stream may be
  // gone, so residents must leave most of each set, and of the bytes, to others.
  static constexpr std::size_t largest_resident  = std::size_t{4} << 20U;
  static constexpr std::size_t most_residents    = 128;
  static constexpr std::size_t residents_per_set = ways / 4;

  struct loan
  {
    block* record                = nullptr;
    cache_slot* slot             = nullptr;
    cache_slot::state_type state = cache_slot::empty;
  };

  // Asked of an idle block before it is evicted. It runs under the mutex, and must not wait.
  using eviction_test = bool (*)(const block& victim, bool same_stream);

  static bool always(const block& /*victim*/, bool /*same_stream*/) noexcept
  {
    return true;
  }

  // Lends the smallest suitable block that `stream` freed, or gives null.
  [[nodiscard]] void* take(unsigned long long stream, std::size_t bytes, std::size_t alignment) noexcept
  {
    for (;;)
    {
      loan best;
      void* best_address     = nullptr;
      std::size_t best_bytes = SIZE_MAX;
      for (cache_slot& slot : set_of(stream))
      {
        const auto state = slot.state.load(std::memory_order_acquire);
        if (state == cache_slot::never_filled)
        {
          break; // A set fills from its front.
        }
        if (cache_slot::status_of(state) != cache_slot::idle
            || slot.stream_id.load(std::memory_order_acquire) != stream)
        {
          continue;
        }
        void* const address    = slot.address.load(std::memory_order_acquire);
        const std::size_t size = slot.bytes.load(std::memory_order_acquire);
        if (size < best_bytes && suits(address, size, bytes, alignment))
        {
          best         = {nullptr, &slot, state};
          best_address = address;
          best_bytes   = size;
        }
      }
      if (best.slot == nullptr)
      {
        return nullptr;
      }
      if (best.slot->move(best.state, cache_slot::lent))
      {
        best.slot->hits.fetch_add(1, std::memory_order_relaxed);
        return best_address;
      }
    }
  }

  // Finds the block at `address`, which the caller owns, if the cache lent it to `stream` and still has its slot.
  [[nodiscard]] loan find_loan(unsigned long long stream, const void* address) noexcept
  {
    for (cache_slot& slot : set_of(stream))
    {
      const auto state = slot.state.load(std::memory_order_acquire);
      if (cache_slot::status_of(state) == cache_slot::lent && slot.address.load(std::memory_order_acquire) == address
          && slot.stream_id.load(std::memory_order_acquire) == stream)
      {
        block* const record = slot.record.load(std::memory_order_acquire);
        return slot.state.load(std::memory_order_relaxed) == state ? loan{record, &slot, state} : loan{};
      }
    }
    return {};
  }

  // False if the slot went to another block meanwhile. The caller then still owns theirs.
  [[nodiscard]] static bool end_loan(const loan& found) noexcept
  {
    found.slot->recently_used.store(true, std::memory_order_relaxed);
    return found.slot->move(found.state, cache_slot::idle);
  }

  [[nodiscard]] std::size_t byte_limit() const noexcept
  {
    return byte_limit_.load(std::memory_order_relaxed);
  }

  [[nodiscard]] std::size_t bytes() const noexcept
  {
    return bytes_;
  }

  // Evicts nothing.
  void set_byte_limit(std::size_t bytes) noexcept
  {
    byte_limit_.store(bytes, std::memory_order_relaxed);
  }

  // The size to allocate so that slightly larger requests hit too, or 0 if `bytes` is too large to cache.
  [[nodiscard]] std::size_t size_class(std::size_t bytes) const noexcept
  {
    if (bytes > byte_limit() / 4)
    {
      return 0;
    }
    std::size_t step = 512;
    while (step * 8 < bytes)
    {
      step *= 2;
    }
    return (bytes + step - 1) & ~(step - 1);
  }

  // Whether `stream` could keep one more block without an eviction.
  [[nodiscard]] bool has_room(unsigned long long stream, std::size_t bytes) noexcept
  {
    return fits(bytes) && find_vacancy(set_of(stream)) != nullptr;
  }

  // Keeps `freed` for `stream`, if need be by moving others to `evicted`.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH bool admit(block& freed, unsigned long long stream, eviction_test may_evict,
                                                       block_list& evicted) noexcept
  {
    if (freed.footprint > byte_limit() / 2)
    {
      return false; // Padding, or a lower limit, has made it so.
    }
    // Every search gives each block a second chance, so it goes round twice at most.
    slot_set& set = set_of(stream);
    for (std::size_t step = 0; find_vacancy(set) == nullptr; ++step)
    {
      if (step == 2 * ways)
      {
        return false;
      }
      evict_if_cold(set[way_hand_++ % ways], stream, may_evict, evicted);
    }
    const std::size_t end = hand_ + (2 * capacity);
    for (int refusals = 0; !fits(freed.footprint);)
    {
      if (hand_ >= end || refusals == most_refusals)
      {
        return false;
      }
      refusals += evict_if_cold(advance_hand(), stream, may_evict, evicted) ? 0 : 1;
    }
    bytes_ += freed.footprint;
    freed.slot = find_vacancy(set);
    freed.slot->fill(freed, stream);
    return true;
  }

  // Evicts a block that suits a request of `stream`, and gives it to the caller. Null if none is to be had.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH block* evict_for(unsigned long long stream, std::size_t bytes,
                                                             std::size_t alignment, eviction_test may_evict) noexcept
  {
    block_list evicted;
    constexpr int most_looks = 1024; // Twice round a sparse table, and a fair sample of a dense one.
    for (int looks = 0, refusals = 0; evicted.empty() && looks < most_looks && refusals < most_refusals; ++looks)
    {
      cache_slot& slot = advance_hand();
      if (cache_slot::status_of(slot.state.load(std::memory_order_relaxed)) == cache_slot::idle
          && suits(slot.address.load(std::memory_order_relaxed), slot.bytes.load(std::memory_order_relaxed), bytes,
                   alignment))
      {
        refusals += evict_if_cold(slot, stream, may_evict, evicted) ? 0 : 1;
      }
    }
    return evicted.pop();
  }

  // Takes `record` out of its slot, if it has one. False, and no change, if it is idle: the caller does not own it.
  [[nodiscard]] bool withdraw(const block& record) noexcept
  {
    block_list unused;
    return record.slot == nullptr || vacate(*record.slot, nullptr, false, unused);
  }

  // Takes `record` out of its slot, whoever owns it.
  void drop(const block& record) noexcept
  {
    if (block_list unused; record.slot != nullptr)
    {
      vacate(*record.slot, always, false, unused);
    }
  }

  // Empties every slot that `may_evict` allows. Idle blocks go to `evicted`; lent ones stay with their users.
  CCCL_ASYNC_DETAIL_SLOW_PATH void clear(eviction_test may_evict, block_list& evicted) noexcept
  {
    for (slot_set& set : sets_)
    {
      for (cache_slot& slot : set)
      {
        vacate(slot, may_evict, false, evicted);
      }
    }
  }

  // Makes a lent block resident, if there is room for one more.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH bool make_resident(const block& record, unsigned long long stream) noexcept
  {
    std::size_t in_set = 0;
    for (const cache_slot& slot : set_of(stream))
    {
      in_set += slot.resident ? 1 : 0;
    }
    if (record.slot == nullptr || in_set >= residents_per_set || residents_ >= most_residents
        || resident_bytes_ + record.footprint > byte_limit() / 4)
    {
      return false;
    }
    record.slot->resident = true;
    ++residents_;
    resident_bytes_ += record.footprint;
    return true;
  }

  struct census
  {
    std::size_t idle_bytes = 0;
    std::size_t hits       = 0;
  };

  // Calls go on meanwhile, so each slot is seen at a moment of its own.
  [[nodiscard]] census take_census() const noexcept
  {
    census found;
    for (const slot_set& set : sets_)
    {
      for (const cache_slot& slot : set)
      {
        const auto state = slot.state.load(std::memory_order_relaxed);
        found.hits += slot.hits.load(std::memory_order_relaxed);
        found.idle_bytes +=
          cache_slot::status_of(state) == cache_slot::idle ? slot.bytes.load(std::memory_order_relaxed) : 0;
      }
    }
    return found;
  }

private:
  using slot_set = std::array<cache_slot, ways>;

  static constexpr int most_refusals = 2 * ways; // Bounds a search's questions, which cost a driver call each.

  // A small request may be long-lived, so it must not tie up a much larger block.
  static bool suits(const void* address, std::size_t size, std::size_t wanted, std::size_t alignment) noexcept
  {
    return size >= wanted && (size / 4 <= wanted || size <= std::size_t{16} << 10U)
           && (reinterpret_cast<std::uintptr_t>(address) & (alignment - 1)) == 0;
  }

  [[nodiscard]] bool fits(std::size_t bytes) const noexcept
  {
    return bytes_ + bytes <= byte_limit();
  }

  slot_set& set_of(unsigned long long stream) noexcept
  {
    return sets_[bucket_of(stream, set_bits)];
  }

  static cache_slot* find_vacancy(slot_set& set) noexcept
  {
    for (cache_slot& slot : set)
    {
      if (slot.record.load(std::memory_order_relaxed) == nullptr)
      {
        return &slot;
      }
    }
    return nullptr;
  }

  // The next slot of the clock, skipping the part of each set that was never filled.
  cache_slot& advance_hand() noexcept
  {
    cache_slot& slot = sets_[hand_ % capacity / ways][hand_ % ways];
    hand_ += slot.state.load(std::memory_order_relaxed) == cache_slot::never_filled ? ways - (hand_ % ways) : 1;
    return slot;
  }

  // Passes over a block that was used since the last look. False if `may_evict` was asked, and refused.
  CCCL_ASYNC_DETAIL_SLOW_PATH bool evict_if_cold(cache_slot& slot, unsigned long long stream, eviction_test may_evict,
                                                 block_list& evicted) noexcept
  {
    const bool same_stream = slot.stream_id.load(std::memory_order_relaxed) == stream;
    return slot.record.load(std::memory_order_relaxed) == nullptr || (slot.resident && !same_stream)
           || slot.recently_used.exchange(false, std::memory_order_relaxed)
           || vacate(slot, may_evict, same_stream, evicted);
  }

  // Empties a slot, unless its block is idle and `may_evict` is null or refuses. A lent block only loses its slot, so
  // that long-lived allocations cannot clog the cache.
  CCCL_ASYNC_DETAIL_SLOW_PATH bool vacate(cache_slot& slot, eviction_test may_evict, bool same_stream,
                                          block_list& evicted) noexcept
  {
    block* const record = slot.record.load(std::memory_order_relaxed);
    if (record == nullptr)
    {
      return true;
    }
    // Claim first and ask afterwards, or the stream could use the block again after the answer.
    const auto state = slot.state.fetch_and(~cache_slot::status_mask, std::memory_order_acq_rel);
    const bool idle  = cache_slot::status_of(state) == cache_slot::idle;
    if (idle && (may_evict == nullptr || !may_evict(*record, same_stream)))
    {
      slot.state.store(state, std::memory_order_release);
      return false;
    }
    bytes_ -= record->footprint;
    residents_ -= slot.resident ? 1 : 0;
    resident_bytes_ -= slot.resident ? record->footprint : 0;
    slot.resident = false;
    slot.record.store(nullptr, std::memory_order_release);
    record->slot = nullptr;
    if (idle)
    {
      evicted.push(*record);
    }
    return true;
  }

  std::array<slot_set, capacity / ways> sets_{};
  std::atomic<std::size_t> byte_limit_{0}; // Relaxed: `admit` has the last word, under the mutex.
  std::size_t bytes_          = 0; // Of all blocks in slots, idle or lent.
  std::size_t residents_      = 0;
  std::size_t resident_bytes_ = 0;
  std::size_t hand_           = 0;
  std::size_t way_hand_       = 0;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
