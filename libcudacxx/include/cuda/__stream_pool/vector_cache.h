// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The idle memory of vectors: whole allocations from cudaMalloc, which no work uses any more.

#pragma once

#include <cuda/__stream_pool/request.h>

#include <array>
#include <atomic>
#include <cstring>
#include <mutex>
#include <utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// What live vectors hold beyond what they asked for. Nothing can win that back when memory runs out, so it has a
// budget. An entry outlasts a block that went to cudaFree directly, which costs only speed.
class slack_table
{
public:
  // How much of `wanted` one more vector may have.
  [[nodiscard]] std::size_t affordable(std::size_t wanted, std::size_t budget) const noexcept
  {
    const std::size_t left = count_ < entries_.size() && total_ < budget ? budget - total_ : 0;
    return wanted < left ? wanted : left;
  }

  void set(const void* address, std::size_t bytes) noexcept
  {
    for (std::size_t place = 0; place < count_; ++place)
    {
      if (entries_[place].address == address)
      {
        total_ -= std::exchange(entries_[place], entries_[--count_]).bytes;
        break;
      }
    }
    if (bytes != 0 && count_ < entries_.size())
    {
      entries_[count_++] = {address, bytes};
      total_ += bytes;
    }
  }

private:
  struct entry
  {
    const void* address;
    std::size_t bytes;
  };

  std::array<entry, 256> entries_{};
  std::size_t count_ = 0;
  std::size_t total_ = 0;
};

// Thread-safe. An allocation that a function here returns is the caller's, and has no base if there was none.
class vector_cache
{
public:
  // Few enough to search one by one. It is the large blocks that are worth keeping, and the limit holds few of those.
  static constexpr std::size_t most_blocks = 256;

  // The smallest block that suits, and of those the newest. It is up to a quarter too large.
  //
  // On a miss, `to_allocate` is what to ask the driver for. That is the exact size, unless an idle block falls just
  // short: a size that creeps up would otherwise miss every time.
  [[nodiscard]] allocation take(std::size_t bytes, std::size_t& to_allocate) noexcept
  {
    const std::scoped_lock lock{mutex_};
    const std::size_t may_spare = slack_.affordable(bytes / 4, limit() / 4);
    std::size_t best            = count_;
    std::size_t best_size       = bytes + may_spare;
    to_allocate                 = bytes;
    for (std::size_t place = 0; place < count_; ++place)
    {
      const std::size_t size = blocks_[place].bytes;
      if (size >= bytes && size <= best_size)
      {
        best      = place;
        best_size = size;
      }
      to_allocate = size < bytes && size >= bytes - (bytes / 8) ? bytes + (may_spare / 2) : to_allocate;
    }
    return remove(best);
  }

  // A vector has got the memory, and asked for `bytes` of it.
  void note_use(const allocation& memory, std::size_t bytes) noexcept
  {
    const std::scoped_lock lock{mutex_};
    slack_.set(memory.base, memory.bytes - bytes);
  }

  // A vector has done with the address. If it is idle already, this is a second free, and the block is returned.
  [[nodiscard]] allocation note_free(const void* address) noexcept
  {
    const std::scoped_lock lock{mutex_};
    slack_.set(address, 0);
    std::size_t place = 0;
    while (place < count_ && blocks_[place].base != address)
    {
      ++place;
    }
    return remove(place);
  }

  // Keeps the block if there is room. Otherwise it gives up the oldest, and is to be called again, or at last `freed`.
  [[nodiscard]] allocation put(const allocation& freed) noexcept
  {
    const std::scoped_lock lock{mutex_};
    if (count_ == most_blocks || idle_bytes() + freed.bytes > limit())
    {
      return count_ != 0 ? remove(0) : freed;
    }
    blocks_[count_++] = freed;
    idle_bytes_.store(idle_bytes() + freed.bytes, std::memory_order_relaxed);
    peak_bytes_.store(idle_bytes() > peak_bytes() ? idle_bytes() : peak_bytes(), std::memory_order_relaxed);
    return {};
  }

  // Any block, and last of all the anchor.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH allocation evict() noexcept
  {
    const std::scoped_lock lock{mutex_};
    return count_ != 0 ? remove(count_ - 1) : std::exchange(anchor_, {});
  }

  // The anchor is a small allocation that is never handed out. vector_memory.h says what it is for.
  [[nodiscard]] const void* anchor() noexcept
  {
    const std::scoped_lock lock{mutex_};
    return anchor_.base;
  }

  [[nodiscard]] allocation exchange_anchor(const allocation& anchor) noexcept
  {
    const std::scoped_lock lock{mutex_};
    return std::exchange(anchor_, anchor);
  }

  // Evicts nothing. After it, no block is added beyond the new limit.
  void set_limit(std::size_t bytes) noexcept
  {
    const std::scoped_lock lock{mutex_};
    limit_.store(bytes, std::memory_order_relaxed);
  }

  void reset_peak() noexcept
  {
    const std::scoped_lock lock{mutex_};
    peak_bytes_.store(idle_bytes(), std::memory_order_relaxed);
  }

  // clang-format off
  [[nodiscard]] std::size_t limit() const noexcept { return limit_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::size_t idle_bytes() const noexcept { return idle_bytes_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::size_t peak_bytes() const noexcept { return peak_bytes_.load(std::memory_order_relaxed); }
  // clang-format on

private:
  allocation remove(std::size_t place) noexcept
  {
    if (place == count_)
    {
      return {};
    }
    const allocation removed = blocks_[place];
    --count_;
    std::memmove(blocks_.data() + place, blocks_.data() + place + 1, (count_ - place) * sizeof(allocation));
    idle_bytes_.store(idle_bytes() - removed.bytes, std::memory_order_relaxed);
    return removed;
  }

  std::mutex mutex_; // Guards what follows. No CUDA call is made under it.
  std::array<allocation, most_blocks> blocks_; // Oldest first.
  std::size_t count_ = 0;
  allocation anchor_;
  slack_table slack_;
  // Relaxed: readers without the lock want only the numbers.
  std::atomic<std::size_t> limit_{0};
  std::atomic<std::size_t> idle_bytes_{0};
  std::atomic<std::size_t> peak_bytes_{0};
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
