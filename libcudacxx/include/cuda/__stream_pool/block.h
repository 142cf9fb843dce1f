// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The record of one allocation from the driver.

#pragma once

#include <cuda/__cccl_async/context_stamp.h>

#include <atomic>
#include <cstddef>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// How a block was allocated, and so how it must be freed.
enum class origin : unsigned char
{
  driver_pool,
  graph, // An allocation node.
  cuda_malloc
};

struct cache_slot;

// A block has one owner at a time: its user, the cache, or the thread that is releasing it. Only the owner touches the
// fields that are not marked otherwise.
struct block
{
  void* allocation      = nullptr; // As the driver gave it.
  void* address         = nullptr; // As the user sees it: aligned.
  std::size_t bytes     = 0; // Usable from `address`.
  std::size_t footprint = 0; // With the padding that alignment needed.
  origin source         = origin::driver_pool;
  bool cacheable        = false;

  // Set for blocks of the device's primary context. The handle of any other may dangle, so it is not kept.
  context_stamp home;
  bool waitable = false; // Whether wait_for_device covers its context.

  // Marks the block's last use, so that it can be evicted when its stream is gone.
  cudaEvent_t fence              = nullptr;
  unsigned reuses                = 0;
  unsigned long long last_stream = 0; // Whose cache it is in.

  unsigned failed_frees = 0;

  // Cleared by a driver thread with release, after the graph's last launch; read with acquire before freeing.
  std::atomic<bool> held_by_graph{false};

  cache_slot* slot      = nullptr; // Guarded by the pool's mutex.
  block* next_in_bucket = nullptr; // Guarded by the pool's mutex.
  block* next_in_list   = nullptr;
};

// Blocks on their way back to the driver. Intrusive, because freeing must not allocate.
class block_list
{
public:
  void push(block& added) noexcept
  {
    added.next_in_list = head_;
    head_              = &added;
  }

  // Null when the list is empty.
  [[nodiscard]] block* pop() noexcept
  {
    block* const first = head_;
    if (first != nullptr)
    {
      head_ = first->next_in_list;
    }
    return first;
  }

  [[nodiscard]] const block* first() const noexcept
  {
    return head_;
  }

  [[nodiscard]] bool empty() const noexcept
  {
    return head_ == nullptr;
  }

private:
  block* head_ = nullptr;
};

// Picks one of 2^bits buckets. The golden-ratio multiplier spreads keys that step evenly, as ids and addresses do.
[[nodiscard]] constexpr std::size_t bucket_of(unsigned long long key, unsigned bits) noexcept
{
  return static_cast<std::size_t>((key * 0x9E3779B97F4A7C15ULL) >> (64U - bits));
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
