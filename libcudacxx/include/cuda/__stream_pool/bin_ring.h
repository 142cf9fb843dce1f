// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The bins of one size class, so that a search for a block of that size visits no others.

#pragma once

#include <cuda/__stream_pool/bin.h>

#include <mutex>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Thread-safe. Its lock guards the bins' links, and nothing else is locked under it.
class bin_ring
{
public:
  // Its turn comes last, when its blocks are likeliest to have finished.
  CCCL_ASYNC_DETAIL_SLOW_PATH void add(bin& added) noexcept
  {
    const std::scoped_lock lock{mutex_};
    added.ring_next_                 = hand_ != nullptr ? hand_ : &added;
    added.ring_previous_             = hand_ != nullptr ? hand_->ring_previous_ : &added;
    added.ring_previous_->ring_next_ = &added;
    added.ring_next_->ring_previous_ = &added;
    hand_                            = added.ring_next_;
    size_.store(size() + 1, std::memory_order_relaxed);
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH void remove(bin& present) noexcept
  {
    const std::scoped_lock lock{mutex_};
    present.ring_previous_->ring_next_ = present.ring_next_;
    present.ring_next_->ring_previous_ = present.ring_previous_;
    size_.store(size() - 1, std::memory_order_relaxed);
    if (hand_ == &present)
    {
      hand_ = size() != 0 ? present.ring_next_ : nullptr;
    }
  }

  // The bin whose turn it is, or null. Its record may go to another key at any time.
  [[nodiscard]] bin* next() noexcept
  {
    const std::scoped_lock lock{mutex_};
    return hand_ != nullptr ? std::exchange(hand_, hand_->ring_next_) : nullptr;
  }

  [[nodiscard]] std::size_t size() const noexcept
  {
    return size_.load(std::memory_order_relaxed);
  }

private:
  spin_lock mutex_;
  bin* hand_ = nullptr;
  std::atomic<std::size_t> size_{0}; // Relaxed: it only bounds a search.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
