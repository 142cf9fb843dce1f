// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A heap's state, and where each part of it lies. All zeroes is an empty heap with no pages.

#pragma once

#include <cuda/__heap/size_class.h>
#include <cuda/__kernel_memory/atomics.h>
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

// For one access to several.
struct alignas(16) four_words
{
  ::cuda::std::array<slot_word, 4> each;

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned count() const noexcept
  {
    return count_of_bits(each[0]) + count_of_bits(each[1]) + count_of_bits(each[2]) + count_of_bits(each[3]);
  }
};

// Pages at consecutive addresses.
struct extent
{
  char* blocks; // Aligned to two pages.
  // A bit for each block of a slab. For a run of pages, the first page's first word holds its length.
  slot_word* slot_words;
  unsigned first_page;
  unsigned pages;
};

// A large heap has several for each size class, since one cache line serves only a warp in each nanosecond. A slab is
// counted in the shard that its number picks, and a thread takes tickets in the shard that its processor picks.
struct shard
{
  alignas(128) long long spare; // Slots that have been freed, less those that threads are looking for.
  unsigned slabs;
  alignas(128) unsigned tickets; // One for each slot of a new slab that has been dealt out.
  int tolerated_spare; // Up to this many, a ticket is taken instead. Negative if the last slab could not be had.
};

// Where the builders of a shard's new slabs post them.
inline constexpr unsigned board_places = 128;
using slab_board                       = ::cuda::std::array<std::uint64_t, board_places>;

struct alignas(128) page_cursor
{
  unsigned next;
  std::uint64_t refusal; // The epoch of the last search that failed, and in 16 bits below it the pages that it wanted.
};

// Builders that follow the frees meet at every gap, so a crowd of them is left to go on through free pages for a while,
// within the first eighth of the heap.
struct alignas(128) crowd_notes
{
  std::int64_t last_race; // When a builder last lost its pages to another.
  unsigned passed_over; // The first page of the lowest region freed behind the cursor since, inverted, or 0.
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
  crowd_notes crowd;
  alignas(128) unsigned long_claims; // Under way.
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
  header* head = nullptr;
  extent first{}; // A copy, unless the heap began without one.
  unsigned page_limit      = 0; // A multiple of 1,024: a word of slabs.
  unsigned first_leaf      = 0; // Of a tree of open slabs.
  unsigned tree_words      = 0;
  std::uint8_t page_shift  = 0;
  std::uint8_t shard_shift = 0;
  bool has_chunks          = false; // Or may get some, besides `first`.
  bool has_marks           = false; // The slot words of each region are then followed by as many for a collector.

  // The copy after the header. Slow paths are given that, which takes two registers and not twelve.
  [[nodiscard]] _CCCL_HOST_DEVICE layout& stored() const noexcept
  {
    return *reinterpret_cast<layout*>(head + 1);
  }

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

  // A region is 16 pages that may be a slab.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned words_per_region() const noexcept
  {
    return pages_per_slab * page_bytes() / bytes_per_slot_word;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned shard_count() const noexcept
  {
    return 1U << shard_shift;
  }

  // Any number picks one of the class's shards.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned shard_index(unsigned size_class, unsigned number) const noexcept
  {
    return size_class << shard_shift | (number & (shard_count() - 1));
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned all_shards() const noexcept
  {
    return class_count << shard_shift;
  }

  // A bit for each page.
  [[nodiscard]] _CCCL_HOST_DEVICE bitmap_word* taken_pages() const noexcept
  {
    return array_at<bitmap_word>(0);
  }

  // A bit for each word of those, which lets a search skip 4,096 pages at a time.
  [[nodiscard]] _CCCL_HOST_DEVICE bitmap_word* full_words() const noexcept
  {
    return array_at<bitmap_word>(page_limit / 8);
  }

  // Slabs that are in use together are mostly neighbours, so theirs are in different cache lines.
  [[nodiscard]] _CCCL_HOST_DEVICE std::uint64_t& slab_word_of(unsigned region) const noexcept
  {
    return array_at<std::uint64_t>(page_limit / 4)[region % 64 * (page_limit / pages_per_slab / 64) + region / 64];
  }

  [[nodiscard]] _CCCL_HOST_DEVICE shard* shards() const noexcept
  {
    return array_at<shard>(shards_offset());
  }

  [[nodiscard]] _CCCL_HOST_DEVICE slab_board* boards() const noexcept
  {
    return reinterpret_cast<slab_board*>(shards() + all_shards());
  }

  // A 64-ary tree with a bit for each slab of the shard.
  [[nodiscard]] _CCCL_HOST_DEVICE bitmap_word* open_slabs(unsigned shard_at) const noexcept
  {
    return reinterpret_cast<bitmap_word*>(boards() + all_shards()) + std::size_t{shard_at} * tree_words;
  }

  // The header, and what is known of each page and each slab.
  [[nodiscard]] _CCCL_HOST_DEVICE std::size_t bytes_before_shards() const noexcept
  {
    return arrays_begin + shards_offset();
  }

  // Once `page_limit` and `shard_shift` are set. Gives the bytes of the whole state.
  [[nodiscard]] _CCCL_HOST_DEVICE std::size_t arrange() noexcept
  {
    const unsigned leaves = (page_limit / pages_per_slab / 64 + shard_count() - 1) >> shard_shift;
    for (unsigned level = 1; level < leaves; level *= 64)
    {
      first_leaf += level;
    }
    tree_words = static_cast<unsigned>(rounded_up(first_leaf + leaves, 16)); // Whole cache lines.
    return bytes_before_shards()
           + all_shards() * (sizeof(shard) + sizeof(slab_board) + sizeof(bitmap_word) * tree_words);
  }

private:
  static constexpr std::size_t arrays_begin = sizeof(header) + alignof(header);

  template <class T>
  [[nodiscard]] _CCCL_HOST_DEVICE T* array_at(unsigned offset) const noexcept
  {
    return reinterpret_cast<T*>(reinterpret_cast<char*>(head) + arrays_begin + offset);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned shards_offset() const noexcept
  {
    return page_limit / 4 * 3;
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
    if (page < heap.first.pages)
    {
      return within(heap, heap.first, page);
    }
    const extent* in = heap.head->extents.data();
    while (page - in->first_page >= in->pages)
    {
      ++in;
    }
    return within(heap, *in, page - in->first_page);
  }

  // Has the number `none` if the address is outside the heap. A page past the heap's end has no memory yet.
  [[nodiscard]] _CCCL_HOST_DEVICE static page_view around(const layout& heap, const void* address) noexcept
  {
    if (const std::size_t page = offset_from(heap.first.blocks, address) >> heap.page_shift; page < heap.first.pages)
    {
      return within(heap, heap.first, static_cast<unsigned>(page));
    }
    // Relaxed: whoever has the address of a block has seen the heap grow to hold it.
    const unsigned end_page = heap.has_chunks ? atomically(heap.head->end_page).load(memory_order_relaxed) : 0;
    const extent* in        = heap.head->extents.data();
    CCCL_ASYNC_DETAIL_ROLLED
    for (unsigned passed = 0; passed < end_page; passed = in->first_page + in->pages, ++in)
    {
      if (const std::size_t page = offset_from(in->blocks, address) >> heap.page_shift; page < in->pages)
      {
        return within(heap, *in, static_cast<unsigned>(page));
      }
    }
    return {};
  }

  // Where a collector marks a slab's slots, or in the lowest bit the first page of a run. In a run's later pages, the
  // first word is twice their distance from it. All are 0 in a free page.
  [[nodiscard]] _CCCL_HOST_DEVICE slot_word* marks(const layout& heap) const noexcept
  {
    return slot_words + heap.words_per_region();
  }

  [[nodiscard]] _CCCL_HOST_DEVICE page_view first_of_region(const layout& heap) const noexcept
  {
    const unsigned offset = number % pages_per_slab << heap.page_shift;
    return {number - number % pages_per_slab, bytes - offset, slot_words - offset / bytes_per_slot_word};
  }

private:
  [[nodiscard]] _CCCL_HOST_DEVICE static page_view within(const layout& heap, const extent& in, unsigned page) noexcept
  {
    const unsigned with_marks = page + (heap.has_marks ? page - page % pages_per_slab : 0);
    return {in.first_page + page, in.blocks + (std::size_t{page} << heap.page_shift),
            in.slot_words + (std::size_t{with_marks} << heap.page_shift) / bytes_per_slot_word};
  }
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
