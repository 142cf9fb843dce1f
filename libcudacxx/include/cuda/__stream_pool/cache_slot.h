// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One entry of the cache: the lock-free hand-over of a block between its users and the evictor.

#pragma once

#include <cuda/__stream_pool/block.h>

#include <atomic>
#include <cstdint>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// A slot is empty, or holds a block that is idle or lent. Any thread moves it between idle and lent. Only the holder
// of the pool's mutex fills or empties it.
struct alignas(64) cache_slot
{
  // The low bits are the status. The rest count fillings, so that a state never comes back with another block.
  using state_type                        = std::uint64_t;
  static constexpr state_type empty       = 0;
  static constexpr state_type idle        = 1;
  static constexpr state_type lent        = 2;
  static constexpr state_type status_mask = 3;

  static constexpr state_type never_filled = 0;

  [[nodiscard]] static constexpr state_type status_of(state_type word) noexcept
  {
    return word & status_mask;
  }

  // Changes the status if the state is still `seen`. Acquire and release, because this hands the block over.
  [[nodiscard]] bool move(state_type seen, state_type status) noexcept
  {
    return state.compare_exchange_strong(seen, (seen & ~status_mask) | status, std::memory_order_acq_rel);
  }

  // The slot must be empty.
  void fill(block& contents, unsigned long long stream) noexcept
  {
    stream_id.store(stream, std::memory_order_release);
    address.store(contents.address, std::memory_order_release);
    bytes.store(contents.bytes, std::memory_order_release);
    record.store(&contents, std::memory_order_release);
    recently_used.store(true, std::memory_order_relaxed);
    state.store((state.load(std::memory_order_relaxed) | status_mask) + 1 + idle, std::memory_order_release);
  }

  std::atomic<state_type> state{never_filled};

  // Read as under a sequence lock: load the state, load these with acquire, then confirm the state. A value from a
  // later filling brings the later state with it, so the confirmation fails.
  std::atomic<unsigned long long> stream_id{0};
  std::atomic<void*> address{nullptr};
  std::atomic<std::size_t> bytes{0};
  std::atomic<block*> record{nullptr};

  std::atomic<std::size_t> hits{0}; // Relaxed. Counted here, so that streams share no counter.
  std::atomic<bool> recently_used{false}; // Relaxed: only a hint to the evictor.
  bool resident = false; // Guarded by the pool's mutex.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
