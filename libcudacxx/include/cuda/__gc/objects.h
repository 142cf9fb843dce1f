// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Finds the object that an address is in, and its mark. Only for a collection, while no block comes or goes.

#pragma once

#include <cuda/__gc/state.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

// Threads outside the gate still write to objects, but to nothing that the collection depends on.
[[nodiscard]] CCCL_ASYNC_DETAIL_RACES_BY_DESIGN _CCCL_HOST_DEVICE inline const void* word_at(const char* place) noexcept
{
  return *reinterpret_cast<const void* const*>(place);
}

struct object
{
  const char* start    = nullptr;
  std::size_t bytes    = 0;
  std::size_t offset   = 0; // From page 0, as if all pages were at consecutive addresses.
  slot_word* mark_word = nullptr;
  slot_word mark       = 0;
  bool has_pointers    = false;

  // Has no start unless the address, which may be any value, is in a block that is in use.
  [[nodiscard]] _CCCL_HOST_DEVICE static object around(const heap_detail::layout& heap, unsigned end_page,
                                                       const void* address) noexcept
  {
    const auto page = heap_detail::page_view::around(heap, address);
    if (page.number >= end_page)
    {
      return {};
    }
    const unsigned size_class = heap_detail::slab_word{heap.slab_word_of(page.number / pages_per_slab)}.size_class();
    return size_class != heap_detail::none ? in_slab(heap, page.first_of_region(heap), size_class, address)
                                           : in_run(heap, page);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE static object in_run(const heap_detail::layout& heap,
                                                       const heap_detail::page_view& page) noexcept
  {
    const unsigned into  = atomically(*page.marks(heap)).load(memory_order_relaxed) / 2;
    const auto first     = heap_detail::page_view::of(heap, page.number - into);
    const slot_word word = *first.slot_words;
    if (word == 0)
    {
      return {};
    }
    return {first.bytes,
            std::size_t{word & ~heap_detail::run_tag} << heap.page_shift,
            std::size_t{first.number} << heap.page_shift,
            first.marks(heap),
            1,
            word < heap_detail::run_tag};
  }

  // Marks are relaxed: all that they decide is which thread scans an object.
  [[nodiscard]] _CCCL_HOST_DEVICE bool is_marked() const noexcept
  {
    return (atomically(*mark_word).load(memory_order_relaxed) & mark) != 0;
  }

  // It looks first, since a million pointers may lead to one object.
  [[nodiscard]] _CCCL_HOST_DEVICE bool try_mark() const noexcept
  {
    return !is_marked() && (atomically(*mark_word).fetch_or(mark, memory_order_relaxed) & mark) == 0;
  }

private:
  [[nodiscard]] _CCCL_HOST_DEVICE static object in_slab(const heap_detail::layout& heap,
                                                        const heap_detail::page_view& first, unsigned size_class,
                                                        const void* address) noexcept
  {
    const unsigned bytes = heap_detail::class_bytes(size_class);
    const unsigned slot  = static_cast<unsigned>(offset_from(first.bytes, address)) / bytes;
    const slot_word bit  = slot_word{1} << slot % 32;
    if ((first.slot_words[slot / 32] & bit) == 0)
    {
      return {};
    }
    const unsigned within = slot * bytes;
    return {first.bytes + within,          bytes, (std::size_t{first.number} << heap.page_shift) + within,
            first.marks(heap) + slot / 32, bit,   size_class < heap_detail::size_count};
  }
};

// The region's first page. Has no number between two extents, or if none of its pages is taken.
[[nodiscard]] _CCCL_HOST_DEVICE inline heap_detail::page_view used_region(const heap_detail::layout& heap,
                                                                          unsigned region) noexcept
{
  const unsigned first = region * pages_per_slab;
  const auto taken     = atomically(heap.taken_pages()[first / heap_detail::pages_per_word]).load(memory_order_relaxed);
  if ((taken >> (first % heap_detail::pages_per_word) & low_bits(pages_per_slab)) == 0)
  {
    return {};
  }
  const heap_detail::extent* in = heap.head->extents.data();
  CCCL_ASYNC_DETAIL_ROLLED
  while (in->first_page + in->pages <= first)
  {
    ++in;
  }
  return first >= in->first_page ? heap_detail::page_view::of(heap, first) : heap_detail::page_view{};
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
