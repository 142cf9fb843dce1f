// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The idle memory of vectors: whole allocations from cudaMalloc, which no work uses any more.

#pragma once

#include <cuda/__stream_pool/request.h>
#include <cuda/__stream_pool/slack_table.h>

#include <array>
#include <atomic>
#include <cstring>
#include <mutex>
#include <utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Thread-safe. An allocation that a function here returns is the caller's, and has no base if there was none.
class vector_cache
{
public:
  // Few enough to search one by one. It is the large blocks that are worth keeping, and the limit holds few of those.
  static constexpr std::size_t most_blocks = 256;

  struct idle_block
  {
    allocation memory;
    bool is_zeroed = false;
  };

  // The smallest block that suits, which is up to a quarter too large. Of those, one that is zeroed only if that is
  // wanted, and then the newest.
  //
  // On a miss, the size is what to ask the driver for. That is the exact one, unless an idle block falls just short: a
  // size that creeps up would otherwise miss every time.
  [[nodiscard]] idle_block take(std::size_t bytes, bool wants_zeroes) noexcept
  {
    const std::scoped_lock lock{mutex_};
    const std::size_t may_spare = slack_.affordable(bytes / 4, limit() / 4);
    std::size_t best            = count_;
    std::size_t best_rank       = (2 * (bytes + may_spare)) + 1;
    idle_block missed;
    missed.memory.bytes = bytes;
    for (std::size_t place = 0; place < count_; ++place)
    {
      const std::size_t size = blocks_[place].memory.bytes;
      const std::size_t rank = (2 * size) + (blocks_[place].is_zeroed != wants_zeroes ? 1 : 0);
      if (size >= bytes && rank <= best_rank)
      {
        best      = place;
        best_rank = rank;
      }
      else if (size < bytes && size >= bytes - (bytes / 8))
      {
        missed.memory.bytes = bytes + (may_spare / 2);
      }
    }
    return best != count_ ? remove(best) : missed;
  }

  // A vector has got the memory, and asked for `bytes` of it.
  void note_use(const allocation& memory, std::size_t bytes, bool wants_zeroes) noexcept
  {
    const std::scoped_lock lock{mutex_};
    slack_.set(memory.base, memory.bytes - bytes);
    for (const void*& address : wanted_zeroes_)
    {
      address = address != memory.base ? address : nullptr;
    }
    if (wants_zeroes)
    {
      wanted_zeroes_[zeroed_uses_++ % wanted_zeroes_.size()] = memory.base;
    }
  }

  // A vector has done with the address. If it is idle already, this is a second free, and the block is returned.
  [[nodiscard]] allocation note_free(const void* address) noexcept
  {
    const std::scoped_lock lock{mutex_};
    slack_.set(address, 0);
    const std::size_t place = place_of(address);
    return place != count_ ? remove(place).memory : allocation{};
  }

  // Keeps the block if there is room. Otherwise it gives up the oldest, and is to be called again, or at last `freed`.
  [[nodiscard]] allocation put(const allocation& freed) noexcept
  {
    const std::scoped_lock lock{mutex_};
    if (count_ + borrowed_ == most_blocks || idle_bytes() + freed.bytes > limit())
    {
      return count_ != 0 ? remove(0).memory : freed;
    }
    blocks_[count_++] = {freed};
    idle_bytes_.store(idle_bytes() + freed.bytes, std::memory_order_relaxed);
    peak_bytes_.store(idle_bytes() > peak_bytes() ? idle_bytes() : peak_bytes(), std::memory_order_relaxed);
    return {};
  }

  // A block of at most `most_bytes` that is not zeroed, although its last vector wanted that. It keeps its room here.
  [[nodiscard]] allocation borrow_for_zeroing(std::size_t most_bytes) noexcept
  {
    const std::scoped_lock lock{mutex_};
    for (const void* const address : wanted_zeroes_)
    {
      const std::size_t place = address != nullptr ? place_of(address) : count_;
      if (place != count_ && !blocks_[place].is_zeroed && blocks_[place].memory.bytes <= most_bytes)
      {
        ++borrowed_;
        return unlist(place).memory;
      }
    }
    return {};
  }

  // Ends that. Unless the block is zeroed, it is the caller's.
  void end_zeroing(const allocation& borrowed, bool is_zeroed) noexcept
  {
    const std::scoped_lock lock{mutex_};
    --borrowed_;
    blocks_[count_++] = {borrowed, true};
    if (!is_zeroed)
    {
      remove(count_ - 1);
    }
  }

  // Any block, and last of all the anchor.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH allocation evict() noexcept
  {
    const std::scoped_lock lock{mutex_};
    return count_ != 0 ? remove(count_ - 1).memory : std::exchange(anchor_, {});
  }

  // The anchor is a small allocation that is never handed out. vector_memory.h says what it is for.
  enum class anchor_kind : unsigned char
  {
    none,
    exports,
    does_not_export
  };

  [[nodiscard]] anchor_kind anchor() noexcept
  {
    const std::scoped_lock lock{mutex_};
    return anchor_.base != nullptr ? anchor_kind_ : anchor_kind::none;
  }

  [[nodiscard]] allocation exchange_anchor(const allocation& anchor, anchor_kind kind) noexcept
  {
    const std::scoped_lock lock{mutex_};
    anchor_kind_ = kind;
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
  [[nodiscard]] std::size_t place_of(const void* address) const noexcept
  {
    std::size_t place = 0;
    while (place < count_ && blocks_[place].memory.base != address)
    {
      ++place;
    }
    return place;
  }

  idle_block unlist(std::size_t place) noexcept
  {
    const idle_block removed = blocks_[place];
    --count_;
    std::memmove(blocks_.data() + place, blocks_.data() + place + 1, (count_ - place) * sizeof(idle_block));
    return removed;
  }

  idle_block remove(std::size_t place) noexcept
  {
    idle_bytes_.store(idle_bytes() - blocks_[place].memory.bytes, std::memory_order_relaxed);
    return unlist(place);
  }

  std::mutex mutex_; // Guards what follows. No CUDA call is made under it.
  std::array<idle_block, most_blocks> blocks_; // Oldest first.
  std::size_t count_    = 0;
  std::size_t borrowed_ = 0;
  std::array<const void*, 16>
    wanted_zeroes_{}; // The latest vectors that did, alive or not. It is only a guess at the next.
  std::size_t zeroed_uses_ = 0;
  allocation anchor_;
  anchor_kind anchor_kind_ = anchor_kind::none;
  slack_table slack_;
  // Relaxed: readers without the lock want only the numbers.
  std::atomic<std::size_t> limit_{0};
  std::atomic<std::size_t> idle_bytes_{0};
  std::atomic<std::size_t> peak_bytes_{0};
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
