// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The CPU's part of a collection that the GPU would be slow at: it finishes the marking in a copy of the heap.

#pragma once

#include <cuda/__gc/window.h>
#include <cuda/__kernel_memory/host_pages.h>

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

// The copy is pageable, and only the regions that have been sent are touched. It is kept for the next time, since new
// pages cost more than the marking.
class host_marker
{
public:
  host_marker(const heap_detail::layout& on_device, const std::vector<heap_detail::extent>& extents, unsigned end_page)
      : heap_(on_device)
      , end_page_(end_page)
      , state_(sizeof(heap_detail::header) + alignof(heap_detail::header) + heap_.page_limit)
      , slot_words_(2 * std::size_t{end_page / pages_per_slab} * heap_.words_per_region())
      , bytes_(bytes_in(end_page))
  {
    heap_.head           = new (state_.get()) heap_detail::header{};
    heap_.head->end_page = end_page;
    std::fill_n(heap_.slab_words(), end_page / pages_per_slab, 0);
    std::transform(extents.begin(), extents.end(), heap_.head->extents.begin(), [this](heap_detail::extent each) {
      each.slot_words = side_words(each.first_page / pages_per_slab);
      return each;
    });
    heap_.first = heap_.head->extents.front();
  }

  [[nodiscard]] unsigned end_page() const noexcept
  {
    return end_page_;
  }

  void forget() noexcept
  {
    for (const unsigned region : regions_)
    {
      heap_.slab_words()[region] = 0;
      std::fill_n(side_words(region), 2 * heap_.words_per_region(), 0);
    }
    regions_.clear();
    pending_.clear();
  }

  void take_regions(const char* window, std::size_t count)
  {
    for (std::size_t index = 0; index < count; ++index, window += sent_region::bytes(heap_))
    {
      sent_region head{};
      std::memcpy(&head, window, sizeof(head));
      regions_.push_back(head.number);
      heap_.slab_words()[head.number] = head.slab_word;
      std::memcpy(side_words(head.number), window + sizeof(head), 2 * mark_bytes(heap_));
      std::memcpy(bytes_.get() + bytes_in(head.number * pages_per_slab), window + sizeof(head) + 2 * mark_bytes(heap_),
                  head.has_pointers ? bytes_in(pages_per_slab) : 0);
    }
  }

  // Marks all that can be reached from the objects that are marked, whether those have been scanned or not.
  void mark(const std::function<void()>& keep_alive)
  {
    for (const unsigned region : regions_)
    {
      schedule_marked(region);
      keep_alive();
    }
    drain(keep_alive);
  }

  // Of the regions in the order in which they came.
  void give_marks(char* window, std::size_t first, std::size_t count)
  {
    for (std::size_t index = 0; index < count; ++index)
    {
      std::memcpy(window + index * mark_bytes(heap_), side_words(regions_.at(first + index)) + heap_.words_per_region(),
                  mark_bytes(heap_));
    }
  }

private:
  struct words
  {
    void* const* first;
    std::size_t count;
  };

  [[nodiscard]] std::size_t bytes_in(unsigned pages) const noexcept
  {
    return std::size_t{pages} << heap_.page_shift;
  }

  [[nodiscard]] slot_word* side_words(unsigned region) noexcept
  {
    return slot_words_.data() + 2 * std::size_t{region} * heap_.words_per_region();
  }

  void schedule(const object& found)
  {
    if (found.has_pointers)
    {
      pending_.push_back({reinterpret_cast<void* const*>(bytes_.get() + found.offset), found.bytes / sizeof(void*)});
    }
  }

  void schedule_marked(unsigned region)
  {
    const auto first          = heap_detail::page_view::of(heap_, region * pages_per_slab);
    const unsigned size_class = heap_detail::slab_word{heap_.slab_words()[region]}.size_class();
    const bool is_slab        = size_class != heap_detail::none;
    const unsigned step       = is_slab ? heap_detail::class_bytes(size_class) : unsigned{block_granule};
    for (unsigned word = 0; word < heap_.words_per_region(); ++word)
    {
      for (slot_word bits = first.marks(heap_)[word] & (is_slab ? ~0U : 1U); bits != 0; bits &= bits - 1)
      {
        schedule(object::around(heap_, end_page_, first.bytes + std::size_t{32 * word + lowest_bit(bits)} * step));
      }
    }
  }

  void visit(const void* value)
  {
    if (const object found = object::around(heap_, end_page_, value);
        found.start != nullptr && (*found.mark_word & found.mark) == 0)
    {
      *found.mark_word |= found.mark;
      schedule(found);
    }
  }

  // Objects pass through a short queue on their way from the stack, so that their cache misses overlap.
  void drain(const std::function<void()>& keep_alive)
  {
    constexpr std::size_t most_words = 512;
    std::array<words, 16> fetching{};
    for (std::size_t added = 0, scanned = 0; scanned != added || !pending_.empty();)
    {
      for (; added - scanned < fetching.size() && !pending_.empty(); pending_.pop_back())
      {
        fetching[added++ % fetching.size()] = pending_.back();
#ifdef __GNUC__
        __builtin_prefetch(static_cast<const void*>(pending_.back().first));
#endif
      }
      const words next = fetching[scanned++ % fetching.size()];
      if (next.count > most_words)
      {
        pending_.push_back({next.first + most_words, next.count - most_words});
      }
      std::for_each_n(next.first, (std::min) (next.count, most_words), [this](const void* word) { visit(word); });
      if (scanned % 4096 == 0)
      {
        keep_alive();
      }
    }
  }

  heap_detail::layout heap_; // Has the device's addresses for blocks, and ours for the rest.
  unsigned end_page_;
  host_pages state_;
  std::vector<slot_word> slot_words_;
  host_pages bytes_;
  std::vector<unsigned> regions_;
  std::vector<words> pending_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
