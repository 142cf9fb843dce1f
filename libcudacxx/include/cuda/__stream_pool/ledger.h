// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A pool's books: which blocks exist, and who holds each.

#pragma once

#include <cuda/__stream_pool/block_registry.h>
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
  enum class lookup : unsigned char
  {
    found,
    unknown,
    already_free
  };

  explicit ledger(std::size_t cache_bytes) noexcept
      : cache_(cache_bytes)
  {}

  // For the cache's lock-free functions only.
  [[nodiscard]] stream_cache& cache() noexcept
  {
    return cache_;
  }

  // Registers a new block. If it is the first since a cudaDeviceReset, all that was idle goes to `stale`.
  // Returns an earlier record of the same address, whose memory went back to the driver without us, or null.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH block* add(block& fresh, block_list& stale) noexcept
  {
    const std::scoped_lock lock{mutex_};
    if (fresh.context != nullptr && fresh.context_id != cached_context_id_)
    {
      cached_context_id_ = fresh.context_id;
      cache_.clear(write_off{registry_, stale});
      parked_.move_to(stale, [&](const block& parked) {
        return parked.context != nullptr && parked.context_id != fresh.context_id && released_by_graph(parked);
      });
    }
    block* const superseded = registry_.find(fresh.address);
    if (superseded != nullptr)
    {
      cache_.drop(*superseded);
      registry_.erase(*superseded);
    }
    registry_.insert(fresh);
    return superseded;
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
    registry_.erase(*record);
    return lookup::found;
  }

  // Caches a block that `remove` gave. `may_evict` runs under the mutex, and must not wait.
  template <class MayEvict>
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH bool keep(block& freed, unsigned long long stream, MayEvict may_evict,
                                                      block_list& evicted) noexcept
  {
    const std::scoped_lock lock{mutex_};
    if (!cache_.admit(freed, stream, may_evict, write_off{registry_, evicted}))
    {
      return false;
    }
    registry_.insert(freed);
    return true;
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH bool make_resident(const block& lent, unsigned long long stream) noexcept
  {
    const std::scoped_lock lock{mutex_};
    return cache_.make_resident(lent, stream);
  }

  // Holds a block that no stream could free, until the device is next waited for.
  void park(block& unordered) noexcept
  {
    const std::scoped_lock lock{mutex_};
    parked_.push(unordered);
  }

  // Every block that neither a user nor a graph holds.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH block_list take_idle() noexcept
  {
    const std::scoped_lock lock{mutex_};
    block_list idle;
    parked_.move_to(idle, released_by_graph);
    cache_.clear(write_off{registry_, idle});
    return idle;
  }

  // The parked blocks that a wait for the device would release, once they amount to more than the cache may hold.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH block_list take_parked_over_limit() noexcept
  {
    constexpr unsigned most_attempts = 3; // Or a block that can never be freed would make every miss wait.
    const std::scoped_lock lock{mutex_};
    block_list releasable;
    std::size_t bytes = 0;
    parked_.move_to(releasable, [&](const block& parked) {
      const bool selected =
        parked.context != nullptr && parked.failed_frees < most_attempts && released_by_graph(parked);
      bytes += selected ? parked.footprint : 0;
      return selected;
    });
    releasable.move_to(parked_, [&](const block& /*parked*/) { return bytes <= cache_.byte_limit(); });
    return releasable;
  }

private:
  static bool released_by_graph(const block& parked) noexcept
  {
    return !parked.held_by_graph.load(std::memory_order_acquire);
  }

  struct write_off
  {
    block_registry& registry;
    block_list& list;

    void operator()(block& evicted) const noexcept
    {
      registry.erase(evicted);
      list.push(evicted);
    }
  };

  stream_cache cache_;
  std::mutex mutex_; // Guards what follows, and the filling and emptying of the cache's slots.
  block_registry registry_;
  block_list parked_;
  unsigned long long cached_context_id_ = 0;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
