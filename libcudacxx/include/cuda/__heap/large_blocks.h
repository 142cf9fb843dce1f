// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Blocks that are runs of whole pages.

#pragma once

#include <cuda/__heap/page_map.h>
#include <cuda/__kernel_memory/stop.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

// For a collector: lets each later page of a run lead back to the first, or with a `step` of 0 clears that.
_CCCL_HOST_DEVICE inline void link_pages(const layout& heap, unsigned first, unsigned pages, unsigned step) noexcept
{
  CCCL_ASYNC_DETAIL_ROLLED
  for (unsigned into = heap.has_marks ? 1 : pages; into < pages; ++into)
  {
    *page_view::of(heap, first + into).marks(heap) = into * step;
  }
}

// The length is relaxed: the program itself hands a block to the thread that frees it. So are the tallies.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void*
allocate_large(const layout& heap, std::size_t bytes, std::size_t alignment, bool tagged) noexcept
{
  const std::size_t pages = rounded_up(bytes, heap.page_bytes()) >> heap.page_shift;
  const std::size_t slack = (alignment - 1) >> heap.page_shift;
  const page_map map{heap};
  const unsigned claimed =
    pages + slack <= heap.page_limit ? map.claim_run(static_cast<unsigned>(pages + slack)) : none;
  if (claimed == none)
  {
    return nullptr;
  }
  const auto skipped =
    static_cast<unsigned>(padding_at(page_view::of(heap, claimed).bytes, alignment) >> heap.page_shift);
  if (skipped != 0)
  {
    map.release(claimed, skipped);
  }
  if (skipped != slack)
  {
    map.release(static_cast<unsigned>(claimed + skipped + pages), static_cast<unsigned>(slack - skipped));
  }
  const auto first = page_view::of(heap, claimed + skipped);
  atomically(*first.slot_words).store(static_cast<slot_word>(pages) | (tagged ? run_tag : 0), memory_order_relaxed);
  link_pages(heap, first.number, static_cast<unsigned>(pages), 2);
  atomically(heap.head->counts.runs).fetch_add(1, memory_order_relaxed);
  atomically(heap.head->counts.run_pages).fetch_add(pages, memory_order_relaxed);
  return first.bytes;
}

// `page` holds the block, and is not in a slab.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline bad_free
free_large(const layout& heap, page_view page, void* block, std::size_t bytes) noexcept
{
  if (page.number >= atomically(heap.head->end_page).load(memory_order_relaxed))
  {
    return bad_free::foreign;
  }
  const auto length    = atomically(*page.slot_words);
  slot_word word       = length.load(memory_order_relaxed);
  const unsigned pages = word & ~run_tag;
  if (pages == 0)
  {
    return bad_free::not_in_use;
  }
  if (block != page.bytes)
  {
    return bad_free::foreign;
  }
  if (bytes > std::size_t{pages} << heap.page_shift)
  {
    return bad_free::too_long;
  }
  if (!length.compare_exchange_strong(word, 0, memory_order_relaxed))
  {
    return bad_free::not_in_use;
  }
  link_pages(heap, page.number, pages, 0);
  page_map{heap}.release(page.number, pages);
  atomically(heap.head->counts.runs).fetch_sub(1, memory_order_relaxed);
  atomically(heap.head->counts.run_pages).fetch_sub(pages, memory_order_relaxed);
  return bad_free::none;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
