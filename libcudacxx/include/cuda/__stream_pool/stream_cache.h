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
// `take`, `find_loan`, `end_loan` and `idle_bytes` need no lock. Everything else that is not const needs the pool's
// mutex.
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

  explicit stream_cache(std::size_t byte_limit) noexcept
      : byte_limit_(byte_limit)
  {}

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
        if (size < best_bytes && suits(size, bytes)
            && (reinterpret_cast<std::uintptr_t>(address) & (alignment - 1)) == 0)
        {
          best         = {nullptr, &slot, state};
          best_address = address;
          best_bytes   = size;
        }
      }
      if (best.slot == nullptr || best.slot->move(best.state, cache_slot::lent))
      {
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
    return byte_limit_;
  }

  // The size to allocate so that slightly larger requests hit too, or 0 if `bytes` is too large to cache.
  [[nodiscard]] std::size_t size_class(std::size_t bytes) const noexcept
  {
    if (bytes > byte_limit_ / 4)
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

  // Keeps `freed` for `stream`, if need be by evicting others. `may_evict(block, same_stream)` is asked of each idle
  // victim, and `evicted(block)` takes it over.
  template <class MayEvict, class Evicted>
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH bool admit(block& freed, unsigned long long stream, MayEvict may_evict,
                                                       Evicted evicted) noexcept
  {
    if (freed.footprint > byte_limit_ / 2)
    {
      return false; // Padding has made it so.
    }
    int refusals_left = 2 * ways; // Bounds the questions, which cost a driver call each.
    const auto evict  = [&](cache_slot& slot) {
      const bool same_stream = slot.stream_id.load(std::memory_order_relaxed) == stream;
      if (slot.record.load(std::memory_order_relaxed) == nullptr || (slot.resident && !same_stream)
          || slot.recently_used.exchange(false, std::memory_order_relaxed))
      {
        return;
      }
      const auto ask = [&](const block& victim) { return may_evict(victim, same_stream); };
      refusals_left -= vacate(slot, ask, evicted) ? 0 : 1;
    };

    // Both searches give each block a second chance, so they go round twice at most.
    slot_set& set       = set_of(stream);
    cache_slot* vacancy = find_vacancy(set);
    for (std::size_t step = 0; vacancy == nullptr && step < 2 * ways; ++step)
    {
      evict(set[way_hand_++ % ways]);
      vacancy = find_vacancy(set);
    }
    const auto fits = [&] { return bytes_ + freed.footprint <= byte_limit_; };
    for (std::size_t step = 0; vacancy != nullptr && !fits() && refusals_left > 0 && step < 2 * capacity; ++step)
    {
      const std::size_t index = hand_++ % capacity;
      evict(sets_[index / ways][index % ways]);
    }
    if (vacancy == nullptr || !fits())
    {
      return false;
    }
    bytes_ += freed.footprint;
    freed.slot = vacancy;
    vacancy->fill(freed, stream);
    return true;
  }

  // Takes `record` out of its slot, if it has one. False, and no change, if it is idle: the caller does not own it.
  [[nodiscard]] bool withdraw(const block& record) noexcept
  {
    return record.slot == nullptr || vacate(*record.slot, never, never);
  }

  // Takes `record` out of its slot, whoever owns it.
  void drop(const block& record) noexcept
  {
    if (record.slot != nullptr)
    {
      vacate(*record.slot, always, always);
    }
  }

  // Empties every slot. `evicted(block)` takes over the idle blocks; lent ones stay with their users.
  template <class Evicted>
  CCCL_ASYNC_DETAIL_SLOW_PATH void clear(Evicted evicted) noexcept
  {
    for (slot_set& set : sets_)
    {
      for (cache_slot& slot : set)
      {
        vacate(slot, always, evicted);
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
        || resident_bytes_ + record.footprint > byte_limit_ / 4)
    {
      return false;
    }
    record.slot->resident = true;
    ++residents_;
    resident_bytes_ += record.footprint;
    return true;
  }

  // A snapshot, exact only while no other thread uses the cache.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH std::size_t idle_bytes() const noexcept
  {
    std::size_t total = 0;
    for (const slot_set& set : sets_)
    {
      for (const cache_slot& slot : set)
      {
        const bool idle = cache_slot::status_of(slot.state.load(std::memory_order_acquire)) == cache_slot::idle;
        total += idle ? slot.bytes.load(std::memory_order_relaxed) : 0;
      }
    }
    return total;
  }

private:
  using slot_set = std::array<cache_slot, ways>;

  static bool always(const block& /*unused*/) noexcept
  {
    return true;
  }

  static bool never(const block& /*unused*/) noexcept
  {
    return false;
  }

  // A small request may be long-lived, so it must not tie up a much larger block.
  static constexpr bool suits(std::size_t size, std::size_t wanted) noexcept
  {
    return size >= wanted && (size / 4 <= wanted || size <= std::size_t{16} << 10U);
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

  // Empties a slot, unless its block is idle and `may_evict` refuses. A lent block only loses its slot, so that
  // long-lived allocations cannot clog the cache.
  template <class MayEvict, class Evicted>
  CCCL_ASYNC_DETAIL_SLOW_PATH bool vacate(cache_slot& slot, MayEvict may_evict, Evicted evicted) noexcept
  {
    block* const record = slot.record.load(std::memory_order_relaxed);
    if (record == nullptr)
    {
      return true;
    }
    // Claim first and ask afterwards, or the stream could use the block again after the answer.
    const auto state = slot.state.fetch_and(~cache_slot::status_mask, std::memory_order_acq_rel);
    const bool idle  = cache_slot::status_of(state) == cache_slot::idle;
    if (idle && !may_evict(*record))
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
      evicted(*record);
    }
    return true;
  }

  std::array<slot_set, capacity / ways> sets_{};
  std::size_t byte_limit_;
  std::size_t bytes_          = 0; // Of all blocks in slots, idle or lent.
  std::size_t residents_      = 0;
  std::size_t resident_bytes_ = 0;
  std::size_t hand_           = 0;
  std::size_t way_hand_       = 0;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
