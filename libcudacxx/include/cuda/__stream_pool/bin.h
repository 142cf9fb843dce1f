// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A block, and a bin: the idle blocks of one size that one stream has freed.

#pragma once

#include <cuda/__cccl_async/spin_lock.h>
#include <cuda/__stream_pool/record_table.h>
#include <cuda/__stream_pool/request.h>
#include <cuda/std/bit>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Size classes step by 512 bytes up to 4 KiB, and by four to each doubling from there. The first is 1.
[[nodiscard]] constexpr unsigned size_class_of(std::size_t bytes) noexcept
{
  const auto doublings = static_cast<unsigned>(::cuda::std::bit_width((bytes - 1) | 0xFFFU)) - 12;
  return (4 * doublings) + static_cast<unsigned>((bytes - 1) >> (9 + doublings)) + 1;
}

[[nodiscard]] constexpr std::size_t bytes_in(unsigned size_class) noexcept
{
  const unsigned doublings = size_class > 8 ? (size_class - 5) / 4 : 0;
  return std::size_t{size_class - (4 * doublings)} << (9 + doublings);
}

// Of a `zeroed_scratch`, once the work that is queued has run.
enum class zeroed_half : unsigned char
{
  neither,
  first,
  second
};

// Its key is its address as the user sees it. The other fields are its holder's: the user, a bin, or the thread that
// has taken it from either.
struct block : record
{
  record* last_bin         = nullptr; // Likely the next too, which spares a search.
  block* below             = nullptr; // In its bin.
  unsigned char size_class = 0; // 0 if it is never to be cached.
  zeroed_half zeroed       = zeroed_half::neither; // Forgotten when the block goes to any other use.
  std::atomic<bool> in_use{false}; // Relaxed: it only tells a second free from the first.
  allocation memory;

  [[nodiscard]] void* address() const noexcept
  {
    return reinterpret_cast<void*>(key.load(std::memory_order_relaxed)); // NOLINT(performance-no-int-to-ptr)
  }

  [[nodiscard]] bool is_aligned(std::size_t alignment) const noexcept
  {
    return (key.load(std::memory_order_relaxed) & (alignment - 1)) == 0;
  }
};

// A stack of blocks. Its stream may have one back at once, since its next work comes after the last use. Anyone else
// must first see that the use has finished, and cannot ask the stream, which may have been destroyed with work queued.
// So a free records the bin's fence, an event.
//
// That costs a twentieth of a small call, so a hot bin may leave the fence out for the blocks at its top. No other
// stream can have those before a later fence. If the stream is destroyed first they are stranded: they stay in the bin
// until the pool empties its cache and waits for the device, in a trim or when memory runs out.
struct alignas(64) bin : record
{
  // By the stream's id: a destroyed stream's handle comes back at once, while its work may still run.
  [[nodiscard]] static std::uint64_t key_of(unsigned long long stream_id, unsigned size_class) noexcept
  {
    return (stream_id << 8U) | size_class;
  }

  [[nodiscard]] static unsigned size_class_in(std::uint64_t key) noexcept
  {
    return static_cast<unsigned>(key & 0xFFU);
  }

  [[nodiscard]] std::size_t idle_bytes() const noexcept
  {
    return idle_bytes_.load(std::memory_order_relaxed);
  }

  [[nodiscard]] std::size_t hits() const noexcept
  {
    return hits_.load(std::memory_order_relaxed);
  }

  void count_hit() noexcept
  {
    hits_.store(hits() + 1, std::memory_order_relaxed);
  }

  // The block may still be in use by work on the bin's stream. Null unless the top block has the alignment.
  [[nodiscard]] block* pop(std::size_t alignment) noexcept
  {
    if (top_ == nullptr || !top_->is_aligned(alignment))
    {
      return nullptr;
    }
    unfenced_bytes_ -= unfenced_bytes_ != 0 ? top_->memory.bytes : 0;
    return unlink(top_);
  }

  // False if the block is beyond the bin's allowance or from before a reset, or the fence cannot be recorded.
  [[nodiscard]] bool push(block& freed, cudaStream_t stream) noexcept
  {
    if (try_push_unfenced(freed))
    {
      return true;
    }
    if (!admits(freed) || !record_fence(stream))
    {
      return false;
    }
    push_finished(freed);
    return true;
  }

  [[nodiscard]] bool try_push_unfenced(block& freed) noexcept
  {
    if (!CCCL_ASYNC_DETAIL_MOSTLY(admits(freed) && unfenced_bytes_ + freed.memory.bytes <= unfenced_allowance))
    {
      return false;
    }
    unfenced_bytes_ += freed.memory.bytes;
    push_finished(freed);
    return true;
  }

  // For a block that needs no fence, and is within the allowance.
  void push_finished(block& idle) noexcept
  {
    idle.in_use.store(false, std::memory_order_relaxed);
    idle.below = std::exchange(top_, &idle);
    idle_bytes_.store(idle_bytes() + idle.memory.bytes, std::memory_order_relaxed);
    recently_used = true;
  }

  [[nodiscard]] bool has_fenced_blocks() const noexcept
  {
    return idle_bytes() > unfenced_bytes_;
  }

  // Gives a block that no work uses any more and that has the alignment, or null. Does not wait.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH block* pop_finished(std::size_t alignment) noexcept
  {
    block** link = &top_;
    for (std::size_t skipped = 0; skipped < unfenced_bytes_; link = &(*link)->below)
    {
      skipped += (*link)->memory.bytes;
    }
    const bool finished = *link != nullptr && (*link)->is_aligned(alignment) && home_.fate() == context_fate::alive
                          && (fence_ == nullptr || runtime::query_event(fence_) == cudaSuccess);
    return finished ? unlink(*link) : nullptr;
  }

  // The event serves every stream that gets this record, until a reset destroys it.
  void set_home(const context_stamp& primary) noexcept
  {
    fence_ = home_.id == primary.id ? fence_ : nullptr;
    home_  = primary;
  }

  [[nodiscard]] bool was_reset() const noexcept
  {
    return home_.fate() == context_fate::reset;
  }

  void drop_fence_if_empty() noexcept
  {
    if (top_ == nullptr && fence_ != nullptr && home_.fate() == context_fate::alive)
    {
      runtime::destroy_event(std::exchange(fence_, nullptr));
    }
  }

  // Guards all that follows, and keeps the key as it is unless that is 0. Only `idle_bytes` and `hits` may be called
  // without it. It is held while the fence is recorded, which waits if the stream's queue is full.
  spin_lock mutex;
  bool recently_used = false; // Since the evictor last came by.

  // What the cache has granted, so that a warm call need not count what all bins hold.
  std::size_t allowance          = 0; // Of idle bytes.
  std::size_t unfenced_allowance = 0; // Of those that may go without a fence.
  std::size_t fences_recorded    = 0; // Since the latter last grew.

private:
  [[nodiscard]] bool admits(const block& freed) const noexcept
  {
    return idle_bytes() + freed.memory.bytes <= allowance && freed.memory.home.id == home_.id;
  }

  // Puts the fence behind every block in the bin.
  bool record_fence(cudaStream_t stream) noexcept
  {
    if ((fence_ == nullptr && create_event_in(home_.context, fence_) != cudaSuccess)
        || runtime::record_event(fence_, stream) != cudaSuccess)
    {
      return false;
    }
    unfenced_bytes_ = 0;
    ++fences_recorded;
    return true;
  }

  block* unlink(block*& link) noexcept
  {
    block* const taken = link;
    link               = taken->below;
    idle_bytes_.store(idle_bytes() - taken->memory.bytes, std::memory_order_relaxed);
    return taken;
  }

  block* top_                 = nullptr;
  std::size_t unfenced_bytes_ = 0; // Of the blocks at the top that were freed after the fence was last recorded.
  cudaEvent_t fence_          = nullptr;
  context_stamp home_;
  // Relaxed: readers without the lock want only the numbers.
  std::atomic<std::size_t> idle_bytes_{0};
  std::atomic<std::size_t> hits_{0}; // Of all the streams that have had this record.

  friend class bin_ring; // Its lock guards these.
  bin* ring_next_     = nullptr;
  bin* ring_previous_ = nullptr;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
