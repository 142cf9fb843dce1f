// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A heap's state, and where each part of it lies. All zeroes is an empty heap with no pages.

#pragma once

#include <cuda/__heap/size_class.h>
#include <cuda/std/array>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

using bitmap_word = unsigned long long;
using slot_word   = unsigned;

inline constexpr unsigned none                = UINT32_MAX; // No page, or no slab.
inline constexpr unsigned pages_per_slab      = 16;
inline constexpr unsigned pages_per_word      = 64;
inline constexpr unsigned bytes_per_slot_word = 32 * block_granule;
inline constexpr slot_word run_tag            = 1U << 31; // Beside the length of a run.
inline constexpr unsigned most_extents        = 64;

// Pages at consecutive addresses.
struct extent
{
  char* blocks; // Aligned to two pages.
  // A bit for each block of a slab. For a run of pages, the first page's first word holds its length.
  slot_word* slot_words;
  unsigned first_page;
  unsigned pages;
};

// Each has a cache line to itself.
struct alignas(128) class_counters
{
  long long spare; // Free slots, with those of slabs being built, less those that threads are looking for.
  unsigned slabs;
};

struct alignas(128) page_cursor
{
  std::uint64_t next;
  std::uint64_t refusal; // The epoch of the last search that failed, and in 16 bits below it the pages that it wanted.
};

struct alignas(128) tallies
{
  std::uint64_t runs;
  std::uint64_t run_pages;
  std::uint64_t refusals;
  std::uint64_t refused_bytes; // Of the requests that a heap at its maximum could hold.
  std::uint64_t bad_frees;
};

struct header
{
  // Only growth changes these four.
  ::cuda::std::array<extent, most_extents> extents;
  std::uint64_t capacity;
  std::uint64_t max_capacity;
  unsigned end_page; // A multiple of 64.

  alignas(128) std::uint64_t page_frees;
  page_cursor slab_cursor;
  page_cursor run_cursor;
  ::cuda::std::array<class_counters, class_count> classes;
  tallies counts;
};

// Memory that a heap has obtained, and what must be written, in this order, for kernels to use it.
struct growth
{
  slot_word* fresh_slots = nullptr; // To be zeroed.
  std::size_t slot_bytes = 0;
  unsigned guard_word    = none; // Of the page bitmap, to be filled, so that no run spans two extents.
  unsigned extent_index  = none; // Where `added` goes, if there is one.
  extent added{};
  std::uint64_t capacity = 0;
  unsigned end_page      = 0;
};

// Where the header's arrays are is computed, not loaded: each load would be one more trip to memory.
struct layout
{
  header* head        = nullptr;
  unsigned page_limit = 0; // A multiple of 1,024: a word of slabs.
  unsigned page_shift = 0;

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned page_bytes() const noexcept
  {
    return 1U << page_shift;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned largest_in_slab() const noexcept
  {
    return 2 * page_bytes();
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned slots_per_slab(unsigned size_class) const noexcept
  {
    return pages_per_slab * page_bytes() / class_bytes(size_class);
  }

  // A bit for each page.
  [[nodiscard]] _CCCL_HOST_DEVICE bitmap_word* taken_pages() const noexcept
  {
    return reinterpret_cast<bitmap_word*>(head + 1);
  }

  // A bit for each word of those.
  [[nodiscard]] _CCCL_HOST_DEVICE bitmap_word* full_words() const noexcept
  {
    return taken_pages() + page_words();
  }

  [[nodiscard]] _CCCL_HOST_DEVICE bitmap_word* open_slabs(unsigned size_class) const noexcept
  {
    return full_words() + summary_words() + std::size_t{size_class} * tree_words();
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned* slab_words() const noexcept
  {
    return reinterpret_cast<unsigned*>(open_slabs(class_count));
  }

  // The index of the first leaf in a 64-ary tree with a bit for each slab.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned first_leaf() const noexcept
  {
    unsigned first = 0;
    for (unsigned leaves = 1; leaves < leaf_words(); leaves *= 64)
    {
      first += leaves;
    }
    return first;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE std::size_t state_bytes() const noexcept
  {
    return sizeof(header) + sizeof(bitmap_word) * (page_words() + summary_words() + class_count * tree_words())
           + sizeof(unsigned) * (page_limit / pages_per_slab);
  }

private:
  [[nodiscard]] _CCCL_HOST_DEVICE std::size_t page_words() const noexcept
  {
    return page_limit / pages_per_word;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE std::size_t summary_words() const noexcept
  {
    return (page_words() + 63) / 64;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned leaf_words() const noexcept
  {
    return page_limit / pages_per_slab / 64;
  }

  // Whole cache lines.
  [[nodiscard]] _CCCL_HOST_DEVICE std::size_t tree_words() const noexcept
  {
    return rounded_up(first_leaf() + leaf_words(), 16);
  }
};

// A page, with its memory and its slot words.
struct page_view
{
  unsigned number       = none;
  char* bytes           = nullptr;
  slot_word* slot_words = nullptr;

  // For a page that has been claimed.
  [[nodiscard]] _CCCL_HOST_DEVICE static page_view of(const layout& heap, unsigned page) noexcept
  {
    const extent* in = heap.head->extents.data();
    while (page - in->first_page >= in->pages)
    {
      ++in;
    }
    return within(heap, *in, page - in->first_page);
  }

  // Has the number `none` if the address is outside the heap's first `end_page` pages.
  [[nodiscard]] _CCCL_HOST_DEVICE static page_view around(const layout& heap, const void* address,
                                                          unsigned end_page) noexcept
  {
    for (unsigned index = 0; index < most_extents; ++index)
    {
      const extent& in       = heap.head->extents[index];
      const std::size_t page = offset_from(in.blocks, address) >> heap.page_shift;
      if (page < in.pages && in.first_page + page < end_page)
      {
        return within(heap, in, static_cast<unsigned>(page));
      }
      if (in.first_page + in.pages >= end_page)
      {
        break;
      }
    }
    return {};
  }

  // A page this many before it, in the same extent.
  [[nodiscard]] _CCCL_HOST_DEVICE page_view back(const layout& heap, unsigned pages) const noexcept
  {
    const std::size_t offset = std::size_t{pages} << heap.page_shift;
    return {number - pages, bytes - offset, slot_words - offset / bytes_per_slot_word};
  }

private:
  [[nodiscard]] _CCCL_HOST_DEVICE static page_view within(const layout& heap, const extent& in, unsigned page) noexcept
  {
    const std::size_t offset = std::size_t{page} << heap.page_shift;
    return {in.first_page + page, in.blocks + offset, in.slot_words + offset / bytes_per_slot_word};
  }
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
