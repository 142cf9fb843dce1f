// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A pool's books: which blocks exist, and who holds each.

#pragma once

#include <cuda/__stream_pool/block_registry.h>
#include <cuda/__stream_pool/request.h>
#include <cuda/__stream_pool/stream_cache.h>

#include <mutex>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// A block is registered while a user or the cache holds it. It must be off the books before the driver gets it back,
// because the driver may give its address to another thread at once. A block that a function here puts in a list is
// off the books, and the caller's to release.
class ledger
{
public:
  using eviction_test = stream_cache::eviction_test;

  enum class lookup : unsigned char
  {
    found,
    unknown,
    already_free
  };

  // For the cache's lock-free functions only.
  [[nodiscard]] stream_cache& cache() noexcept
  {
    return cache_;
  }

  void set_cache_limit(std::size_t bytes) noexcept
  {
    const std::scoped_lock lock{mutex_};
    cache_.set_byte_limit(bytes);
  }

  // Registers a new block. If it is the first since a cudaDeviceReset, all that was idle goes to `stale`.
  // Returns an earlier record of the same address, whose memory went back to the driver without us, or null.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH block* add(block& fresh, block_list& stale) noexcept
  {
    const std::scoped_lock lock{mutex_};
    if (fresh.home.context != nullptr && fresh.home.id != cached_context_id_)
    {
      cached_context_id_ = fresh.home.id;
      clear_cache(stream_cache::always, stale);
      unpark(stale, [](const block& parked) { return parked.home.fate() == context_fate::reset; });
    }
    block* const superseded = registry_.find(fresh.address);
    if (superseded != nullptr)
    {
      cache_.drop(*superseded);
      erase(*superseded);
    }
    insert(fresh);
    return superseded;
  }

  // For a miss. If the cache has no room for another block of `class_bytes`, tries to hand over an idle one, which is
  // then the caller's as if it were new.
  [[nodiscard]] CCCL_ASYNC_DETAIL_WRAPPER block* hand_over(unsigned long long stream, const request& asked,
                                                           std::size_t class_bytes, eviction_test allowed) noexcept
  {
    const std::scoped_lock lock{mutex_};
    return cache_.has_room(stream, class_bytes) ? nullptr
                                                : cache_.evict_for(stream, asked.bytes(), asked.alignment, allowed);
  }

  // Takes the block that a user is freeing off the books.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH lookup remove(const void* address, block*& record) noexcept
  {
    const std::scoped_lock lock{mutex_};
    record = registry_.find(address);
    if (record == nullptr)
    {
      return lookup::unknown;
    }
    if (!cache_.withdraw(*record))
    {
      return lookup::already_free;
    }
    erase(*record);
    return lookup::found;
  }

  // The same for a block of a context that has been reset. Null if its address has gone to a later one.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH block* remove_lost(const void* address, const context_stamp& home) noexcept
  {
    const std::scoped_lock lock{mutex_};
    block* const record = registry_.find(address);
    // A driver pool's block outlasts the reset, so it keeps its address whichever context it was for.
    const bool is_lost =
      record != nullptr
      && (record->home.context != nullptr ? record->home.id == home.id : record->source == origin::driver_pool);
    if (!is_lost || !cache_.withdraw(*record))
    {
      return nullptr;
    }
    erase(*record);
    return record;
  }

  // Caches a block that `remove` gave.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH bool keep(block& freed, unsigned long long stream, eviction_test may_evict,
                                                      block_list& evicted) noexcept
  {
    const std::scoped_lock lock{mutex_};
    block_list victims;
    const bool admitted = cache_.admit(freed, stream, may_evict, victims);
    erase_all(victims, evicted);
    if (admitted)
    {
      insert(freed);
    }
    return admitted;
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH bool make_resident(const block& lent, unsigned long long stream) noexcept
  {
    const std::scoped_lock lock{mutex_};
    return cache_.make_resident(lent, stream);
  }

  // Holds a block that no stream could free, until the device is next waited for.
  CCCL_ASYNC_DETAIL_SLOW_PATH void park(block& unordered) noexcept
  {
    const std::scoped_lock lock{mutex_};
    parked_.push(unordered);
    parked_bytes_.fetch_add(unordered.footprint, std::memory_order_relaxed);
  }

  // The cached blocks that `may_evict` allows, and `with_parked` the parked ones that no graph holds.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH block_list take_idle(eviction_test may_evict, bool with_parked) noexcept
  {
    const std::scoped_lock lock{mutex_};
    block_list idle;
    if (with_parked)
    {
      unpark(idle, [](const block& /*parked*/) { return true; });
    }
    clear_cache(may_evict, idle);
    return idle;
  }

  // Whether the parked blocks that a wait for the device would release amount to more than the cache may hold.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH bool has_backlog() noexcept
  {
    constexpr std::size_t least_limit = std::size_t{2} << 20U; // Even with the cache off, less is not worth a wait.
    const std::size_t limit           = cache_.byte_limit() > least_limit ? cache_.byte_limit() : least_limit;
    if (parked_bytes_.load(std::memory_order_relaxed) <= limit)
    {
      return false;
    }
    const std::scoped_lock lock{mutex_};
    std::size_t bytes = 0;
    for (const block* parked = parked_.first(); parked != nullptr; parked = parked->next_in_list)
    {
      bytes += worth_a_wait(*parked) && !held_by_graph(*parked) ? parked->footprint : 0;
    }
    return bytes > limit;
  }

  [[nodiscard]] block_list take_backlog() noexcept
  {
    const std::scoped_lock lock{mutex_};
    block_list backlog;
    unpark(backlog, worth_a_wait);
    return backlog;
  }

  // By users and the cache, without graphs' allocation nodes. These two take no lock.
  [[nodiscard]] std::size_t held_bytes() const noexcept
  {
    return held_bytes_.load(std::memory_order_relaxed);
  }

  [[nodiscard]] std::size_t peak_bytes() const noexcept
  {
    return peak_bytes_.load(std::memory_order_relaxed);
  }

  // Of the blocks that have a slot in the cache, idle or lent.
  [[nodiscard]] std::size_t slotted_bytes() noexcept
  {
    const std::scoped_lock lock{mutex_};
    return cache_.bytes();
  }

  void reset_peak() noexcept
  {
    const std::scoped_lock lock{mutex_};
    peak_bytes_.store(held_bytes(), std::memory_order_relaxed);
  }

private:
  static bool held_by_graph(const block& parked) noexcept
  {
    return parked.held_by_graph.load(std::memory_order_acquire);
  }

  static bool worth_a_wait(const block& parked) noexcept
  {
    constexpr unsigned most_attempts = 3; // Or a block that can never be freed would make every miss wait.
    return parked.waitable && parked.failed_frees < most_attempts;
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH void insert(block& record) noexcept
  {
    registry_.insert(record);
    held_bytes_.fetch_add(record.source != origin::graph ? record.bytes : 0, std::memory_order_relaxed);
    if (held_bytes() > peak_bytes())
    {
      peak_bytes_.store(held_bytes(), std::memory_order_relaxed);
    }
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH void erase(const block& record) noexcept
  {
    registry_.erase(record);
    held_bytes_.fetch_sub(record.source != origin::graph ? record.bytes : 0, std::memory_order_relaxed);
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH void erase_all(block_list& registered, block_list& erased) noexcept
  {
    while (block* const record = registered.pop())
    {
      erase(*record);
      erased.push(*record);
    }
  }

  CCCL_ASYNC_DETAIL_WRAPPER void clear_cache(eviction_test may_evict, block_list& evicted) noexcept
  {
    block_list victims;
    cache_.clear(may_evict, victims);
    erase_all(victims, evicted);
  }

  // Moves the parked blocks that no graph holds, and that `selected` picks.
  CCCL_ASYNC_DETAIL_SLOW_PATH void unpark(block_list& destination, bool (*selected)(const block&)) noexcept
  {
    block_list rest;
    while (block* const record = parked_.pop())
    {
      const bool goes = !held_by_graph(*record) && selected(*record);
      parked_bytes_.fetch_sub(goes ? record->footprint : 0, std::memory_order_relaxed);
      (goes ? destination : rest).push(*record);
    }
    parked_ = rest;
  }

  stream_cache cache_;
  std::mutex mutex_; // Guards what follows, and the filling and emptying of the cache's slots.
  block_registry registry_;
  block_list parked_;
  unsigned long long cached_context_id_ = 0;
  // Written under the mutex. Relaxed: readers without it want only the numbers.
  std::atomic<std::size_t> parked_bytes_{0};
  std::atomic<std::size_t> held_bytes_{0};
  std::atomic<std::size_t> peak_bytes_{0};
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
