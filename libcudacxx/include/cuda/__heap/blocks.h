// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Sends each request to its path: small blocks come from slabs of one size, and large ones are runs of pages.

#pragma once

#include <cuda/__heap/large_blocks.h>
#include <cuda/__heap/small_blocks.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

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

// Has no address if it does not fit. A small block that its own class refuses takes a larger class's slot, or a page or
// two.
[[nodiscard]] _CCCL_HOST_DEVICE inline block allocate_block(const layout& heap, std::size_t bytes,
                                                            std::size_t alignment, bool tagged) noexcept
{
  if (const unsigned size_class = class_of(heap, bytes, alignment, tagged); size_class != none)
  {
    if (const block slot = allocate_small(heap, size_class, static_cast<unsigned>(alignment)); slot.address != nullptr)
    {
      return slot;
    }
  }
  return {is_sane_request(bytes, alignment) ? allocate_large(heap.stored(), granular(bytes), alignment, tagged)
                                            : nullptr,
          rounded_up(granular(bytes), heap.page_bytes())};
}

[[nodiscard]] _CCCL_HOST_DEVICE inline bad_free free_block(const layout& heap, void* address,
                                                           std::size_t bytes) noexcept
{
  const auto page = page_view::around(heap, address);
  if (page.number == none)
  {
    return bad_free::foreign;
  }
  // Relaxed: a slab keeps its class while a block of it is in use.
  const slab_word slab{atomically(heap.slab_word_of(page.number / pages_per_slab)).load(memory_order_relaxed)};
  return slab.size_class() == none ? free_large(heap.stored(), page, address, bytes)
                                   : free_small(heap, page.first_of_region(heap), slab, address, bytes);
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
