// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Sends each request to its path: small blocks come from slabs of one size, and large ones are runs of pages.

#pragma once

#include <cuda/__heap/large_blocks.h>
#include <cuda/__heap/small_blocks.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

struct block
{
  void* address     = nullptr;
  std::size_t bytes = 0; // At least what was asked for.
};

[[nodiscard]] _CCCL_HOST_DEVICE inline bool could_ever_fit(const header& head, std::size_t bytes,
                                                           std::size_t alignment) noexcept
{
  return is_sane_request(bytes, alignment) && bytes <= head.max_capacity && alignment <= head.max_capacity;
}

// `none` unless the block is small.
[[nodiscard]] _CCCL_HOST_DEVICE inline unsigned class_of(const layout& heap, std::size_t bytes, std::size_t alignment,
                                                         bool tagged) noexcept
{
  const std::size_t padded = rounded_up(granular(bytes), alignment);
  return is_sane_request(bytes, alignment) && padded <= heap.largest_in_slab()
           ? class_for(static_cast<unsigned>(padded)) + (tagged ? size_count : 0)
           : none;
}

// For large blocks. And a small one that its own class has refused takes a larger class's slot, or a page or two.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline block
allocate_otherwise(layout heap, std::size_t bytes, std::size_t alignment, bool tagged) noexcept
{
  if (!is_sane_request(bytes, alignment))
  {
    return {};
  }
  // `none` + 1 is 0, which ends the loop at once.
  for (unsigned larger = class_of(heap, bytes, alignment, tagged) + 1;
       larger % size_count != 0 && class_bytes(larger) <= heap.largest_in_slab(); ++larger)
  {
    const bool may_serve = class_bytes(larger) % alignment == 0 && slab_class{heap, larger}.spare() > 0;
    if (void* const lent = may_serve ? allocate_small(heap, larger) : nullptr; lent != nullptr)
    {
      return {lent, class_bytes(larger)};
    }
  }
  return {allocate_large(heap, granular(bytes), alignment, tagged), rounded_up(granular(bytes), heap.page_bytes())};
}

// Has no address if it does not fit.
[[nodiscard]] _CCCL_HOST_DEVICE inline block allocate_block(const layout& heap, std::size_t bytes,
                                                            std::size_t alignment, bool tagged) noexcept
{
  const unsigned size_class = class_of(heap, bytes, alignment, tagged);
  void* const slot          = size_class != none ? allocate_small(heap, size_class) : nullptr;
  return slot != nullptr ? block{slot, class_bytes(size_class)} : allocate_otherwise(heap, bytes, alignment, tagged);
}

[[nodiscard]] _CCCL_HOST_DEVICE inline bad_free free_block(const layout& heap, void* address,
                                                           std::size_t bytes) noexcept
{
  // Relaxed: whoever allocated the block has seen the heap grow to hold it.
  const auto page = page_view::around(heap, address, atomically(heap.head->end_page).load(memory_order_relaxed));
  if (page.number == none)
  {
    return bad_free::foreign;
  }
  // Relaxed: a slab keeps its class while a block of it is in use.
  const slab_word slab{atomically(heap.slab_words()[page.number / pages_per_slab]).load(memory_order_relaxed)};
  return slab.size_class() == none
           ? free_large(heap, page, address, bytes)
           : free_small(heap, page.back(heap, page.number % pages_per_slab), slab.size_class(), address, bytes);
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
