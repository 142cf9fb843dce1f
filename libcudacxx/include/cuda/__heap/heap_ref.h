// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The kernels' side of a heap.

#pragma once

#include <cuda/__heap/blocks.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

class heap;

// What kernels take by value. Any thread of any kernel may use it, for as long as its heap lives and however it grows.
class heap_ref
{
public:
  using kernel_ref = heap_ref;

  // Only to be assigned to.
  heap_ref() = default;

  // Null if the block does not fit. Smaller ones may still.
  [[nodiscard]] _CCCL_HOST_DEVICE void* try_allocate(std::size_t bytes,
                                                     std::size_t alignment = block_granule) const noexcept
  {
    void* const block = heap_detail::allocate_block(layout_, bytes, alignment, false).address;
    if (block == nullptr)
    {
      count_refusal(*layout_.head, bytes, alignment);
    }
    return block;
  }

  // Stops the kernel if the block does not fit.
  [[nodiscard]] _CCCL_HOST_DEVICE void* allocate(std::size_t bytes,
                                                 std::size_t alignment = block_granule) const noexcept
  {
    void* const block = try_allocate(bytes, alignment);
    if (block == nullptr)
    {
      stop_for_lack_of_memory("a heap", bytes, alignment, capacity());
    }
    return block;
  }

  // `bytes` may be less than was asked for. A bad free stops a debug build, and otherwise is counted and ignored.
  template <bool Debug = CCCL_ASYNC_DETAIL_DEBUG_UNIT>
  _CCCL_HOST_DEVICE void deallocate(void* block, std::size_t bytes,
                                    std::size_t /*alignment*/ = block_granule) const noexcept
  {
    const bad_free flaw = block != nullptr ? heap_detail::free_block(layout_, block, bytes) : bad_free::none;
    if (flaw != bad_free::none)
    {
      if constexpr (Debug)
      {
        stop_for_bad_free("a heap", block, bytes, flaw);
      }
      else
      {
        atomically(layout_.head->counts.bad_frees).fetch_add(1, memory_order_relaxed);
      }
    }
  }

  // In kernels only: the heap may have grown since the ref was made.
  [[nodiscard]] _CCCL_HOST_DEVICE std::size_t capacity() const noexcept
  {
    return atomically(layout_.head->capacity).load(memory_order_relaxed);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE friend bool operator==(const heap_ref& left, const heap_ref& right) noexcept
  {
    return left.layout_.head == right.layout_.head;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE friend bool operator!=(const heap_ref& left, const heap_ref& right) noexcept
  {
    return left.layout_.head != right.layout_.head;
  }

private:
  friend class heap;

  _CCCL_HOST_DEVICE explicit heap_ref(const heap_detail::layout& layout) noexcept
      : layout_(layout)
  {}

  _CCCL_HOST_DEVICE static void count_refusal(heap_detail::header& head, std::size_t bytes,
                                              std::size_t alignment) noexcept
  {
    atomically(head.counts.refusals).fetch_add(1, memory_order_relaxed);
    if (heap_detail::could_ever_fit(head, bytes, alignment))
    {
      atomically(head.counts.refused_bytes).fetch_add(padded_size(bytes, alignment), memory_order_relaxed);
    }
  }

  heap_detail::layout layout_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda::mr
{
using ::cccl_async::heap_ref;
} // namespace cuda::mr
