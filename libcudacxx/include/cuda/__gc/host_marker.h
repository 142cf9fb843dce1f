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

// The copy is pageable, and kept for the next time, since new pages cost more than the marking.
class host_marker
{
public:
  host_marker(const heap_detail::layout& on_device, const std::vector<heap_detail::extent>& extents, unsigned end_page)
      : heap_(on_device)
      , end_page_(end_page)
      , state_(heap_.bytes_before_shards())
      , slot_words_(2 * std::size_t{end_page / pages_per_slab} * heap_.words_per_region())
      , bytes_(bytes_in(end_page))
  {
    std::memset(state_.get(), 0, state_.size());
    heap_.head           = new (state_.get()) heap_detail::header{};
    heap_.head->end_page = end_page;
    std::transform(extents.begin(), extents.end(), heap_.head->extents.begin(), [this](heap_detail::extent each) {
      each.slot_words = side_words(each.first_page / pages_per_slab);
      return each;
    });
    heap_.first = heap_.head->extents.front();
    slabs_.resize((std::min) (heap_.first.pages, end_page) / pages_per_slab);
  }

  [[nodiscard]] unsigned end_page() const noexcept
  {
    return end_page_;
  }

  void forget() noexcept
  {
    for (const unsigned region : regions_)
    {
      heap_.slab_word_of(region) = 0;
      std::fill_n(side_words(region), 2 * heap_.words_per_region(), 0);
    }
    std::fill(slabs_.begin(), slabs_.end(), slab{});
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
      heap_.slab_word_of(head.number) = head.slab_word;
      note_slab(head);
      std::memcpy(side_words(head.number), window + sizeof(head), 2 * std::size_t{mark_bytes(heap_)});
      std::memcpy(bytes_.get() + bytes_in(head.number * pages_per_slab),
                  window + sizeof(head) + 2 * std::size_t{mark_bytes(heap_)},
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
    pending_ = std::vector<words>{};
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
  struct slab
  {
    const slot_word* in_use;
    slot_word* marks;
    unsigned reciprocal; // Of the size, times 2^32: exact for offsets in a slab.
    std::uint16_t bytes; // 0 if the region is not a slab.
    std::uint16_t scanned_words;
  };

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

  void note_slab(const sent_region& head) noexcept
  {
    const unsigned size_class = heap_detail::slab_word{head.slab_word}.size_class();
    if (size_class != heap_detail::none && head.number < slabs_.size())
    {
      const unsigned bytes = heap_detail::class_bytes(size_class);
      slabs_[head.number]  = {side_words(head.number), side_words(head.number) + heap_.words_per_region(),
                              UINT32_MAX / bytes + 1, static_cast<std::uint16_t>(bytes),
                              static_cast<std::uint16_t>(head.has_pointers ? bytes / sizeof(void*) : 0)};
    }
  }

  [[nodiscard]] words words_of(const object& found) const noexcept
  {
    return {reinterpret_cast<void* const*>(bytes_.get() + found.offset),
            found.has_pointers ? found.bytes / sizeof(void*) : 0};
  }

  void schedule(words unscanned)
  {
    if (unscanned.count != 0)
    {
      pending_.push_back(unscanned);
    }
  }

  void schedule_marked(unsigned region)
  {
    const auto first          = heap_detail::page_view::of(heap_, region * pages_per_slab);
    const unsigned size_class = heap_detail::slab_word{heap_.slab_word_of(region)}.size_class();
    const bool is_slab        = size_class != heap_detail::none;
    const unsigned step       = is_slab ? heap_detail::class_bytes(size_class) : unsigned{block_granule};
    for (unsigned word = 0; word < heap_.words_per_region(); ++word)
    {
      for (slot_word bits = first.marks(heap_)[word] & (is_slab ? ~0U : 1U); bits != 0; bits &= bits - 1)
      {
        schedule(
          words_of(object::around(heap_, end_page_, first.bytes + std::size_t{32 * word + lowest_bit(bits)} * step)));
      }
    }
  }

  // Gives the object's words if they are yet to be scanned. Slabs of the first extent take the shortest way.
  [[nodiscard]] words visit(const void* value)
  {
    const std::size_t offset = offset_from(heap_.first.blocks, value);
    const std::size_t region = offset >> region_shift_;
    if (region >= slabs_.size() || slabs_[region].bytes == 0)
    {
      return region < slabs_.size() || heap_.has_chunks ? visit_any(value) : words{};
    }
    const slab& in = slabs_[region];
#ifdef __GNUC__
    __builtin_prefetch(bytes_.get() + offset); // Meanwhile, since a list is one miss after another.
#endif
    const std::size_t within = offset - (region << region_shift_);
    const std::size_t slot   = within * in.reciprocal >> 32;
    const slot_word bit      = slot_word{1} << slot % 32;
    slot_word& marks         = in.marks[slot / 32];
    if ((in.in_use[slot / 32] & ~marks & bit) == 0)
    {
      return {};
    }
    marks |= bit;
    return {reinterpret_cast<void* const*>(bytes_.get() + (offset - within + slot * in.bytes)), in.scanned_words};
  }

  [[nodiscard]] words visit_any(const void* value)
  {
    const object found = object::around(heap_, end_page_, value);
    if (found.start == nullptr || (*found.mark_word & found.mark) != 0)
    {
      return {};
    }
    *found.mark_word |= found.mark;
    return words_of(found);
  }

  // Goes straight on to the last new object that each points to while no other is waiting. Otherwise objects pass
  // through a short queue on their way from the stack, so that their cache misses overlap.
  void drain(const std::function<void()>& keep_alive)
  {
    std::array<words, 16> fetching{};
    words next{};
    for (std::size_t added = 0, taken = 0, scans = 0; next.count != 0 || taken != added || !pending_.empty();)
    {
      if (taken != added || !pending_.empty())
      {
        schedule(next);
        for (; added - taken < fetching.size() && !pending_.empty(); pending_.pop_back())
        {
          fetching[added++ % fetching.size()] = pending_.back();
        }
        next = fetching[taken++ % fetching.size()];
      }
      next = scan(next);
      if (++scans % 4096 == 0)
      {
        keep_alive();
      }
    }
  }

  // Gives one of the objects that it has found, and schedules the others.
  [[nodiscard]] words scan(words object_words)
  {
    constexpr std::size_t most = 512;
    const std::size_t count    = (std::min) (object_words.count, most);
    words kept{object_words.first + count, object_words.count - count};
    for (std::size_t index = 0; index < count; ++index)
    {
      if (const words found = visit(object_words.first[index]); found.count != 0)
      {
        schedule(std::exchange(kept, found));
      }
    }
    return kept;
  }

  heap_detail::layout heap_; // Has the device's addresses for blocks, and ours for the rest.
  unsigned end_page_;
  unsigned region_shift_ = highest_bit(bytes_in(pages_per_slab));
  host_pages state_;
  std::vector<slot_word> slot_words_;
  host_pages bytes_;
  std::vector<slab> slabs_; // Of the first extent.
  std::vector<unsigned> regions_;
  std::vector<words> pending_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
