// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Allocation and freeing in kernels: small blocks from slabs of one size, and large ones from runs of pages.

#pragma once

#include <cuda/__heap/large_blocks.h>
#include <cuda/__heap/small_blocks.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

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
    const unsigned size_class = class_of(layout_, bytes, alignment);
    void* const block = size_class != heap_detail::none ? heap_detail::allocate_small(layout_, size_class) : nullptr;
    return block != nullptr ? block : allocate_otherwise(layout_, bytes, alignment);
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
    const bad_free flaw = block != nullptr ? try_free(block, bytes) : bad_free::none;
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

  explicit heap_ref(const heap_detail::layout& layout) noexcept
      : layout_(layout)
  {}

  [[nodiscard]] _CCCL_HOST_DEVICE static unsigned class_of(const heap_detail::layout& heap, std::size_t bytes,
                                                           std::size_t alignment) noexcept
  {
    const std::size_t padded = rounded_up(granular(bytes), alignment);
    return is_sane_request(bytes, alignment) && padded <= heap.largest_in_slab()
             ? heap_detail::class_for(static_cast<unsigned>(padded))
             : heap_detail::none;
  }

  // For large blocks. And a small one that its own class has refused takes a larger class's slot, or a page or two.
  [[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE static void*
  allocate_otherwise(heap_detail::layout heap, std::size_t bytes, std::size_t alignment) noexcept
  {
    using namespace heap_detail;
    const bool is_sane = is_sane_request(bytes, alignment);
    void* block        = nullptr;
    for (unsigned tried = class_of(heap, bytes, alignment); block == nullptr && tried < class_count - 1;)
    {
      ++tried;
      if (class_bytes(tried) % alignment == 0 && slab_class{heap, tried}.spare() > 0
          && class_bytes(tried) <= heap.largest_in_slab())
      {
        block = allocate_small(heap, tried);
      }
    }
    if (block == nullptr && is_sane)
    {
      block = allocate_large(heap, granular(bytes), alignment);
    }
    if (block == nullptr)
    {
      const std::size_t padded = granular(bytes) + granular(alignment) - block_granule;
      tallies& counts          = heap.head->counts;
      atomically(counts.refusals).fetch_add(1, memory_order_relaxed);
      atomically(counts.refused_bytes)
        .fetch_add(is_sane && bytes <= heap.head->max_capacity && alignment <= heap.head->max_capacity ? padded : 0,
                   memory_order_relaxed);
    }
    return block;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE bad_free try_free(void* block, std::size_t bytes) const noexcept
  {
    using namespace heap_detail;
    // Relaxed: whoever allocated the block has seen the heap grow to hold it.
    const auto page = page_view::around(layout_, block, atomically(layout_.head->end_page).load(memory_order_relaxed));
    if (page.number == none)
    {
      return bad_free::foreign;
    }
    // Relaxed: a slab keeps its class while a block of it is in use.
    const slab_word slab{atomically(layout_.slab_words()[page.number / pages_per_slab]).load(memory_order_relaxed)};
    return slab.size_class() == none
             ? free_large(layout_, page, block, bytes)
             : free_small(layout_, page.back(layout_, page.number % pages_per_slab), slab.size_class(), block, bytes);
  }

  heap_detail::layout layout_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda::mr
{
using ::cccl_async::heap_ref;
} // namespace cuda::mr
