// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The CPU's part of a collection: it follows pointers through the mirror, and leaves there which blocks are dead.

#pragma once

#include <cuda/__gc/state.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>
#include <vector>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

// Marking a block clears its bit in the copy of the bitmap, so the bits that are left are the dead.
class marker
{
public:
  marker(const heap_detail::layout& heap, const std::vector<heap_detail::extent>& extents, mirror copy,
         unsigned end_page, std::function<void()> keep_alive)
      : heap_(heap)
      , copy_(copy)
      , keep_alive_(std::move(keep_alive))
      , regions_(end_page / pages_per_slab)
  {
    for (const heap_detail::extent& in : extents)
    {
      if (in.first_page < end_page)
      {
        spans_.push_back(
          {in.blocks, bytes_in((std::min) (in.pages, end_page - in.first_page)), bytes_in(in.first_page)});
      }
    }
    for (unsigned number = 0; number < regions_.size(); ++number)
    {
      read_region(number);
    }
  }

  // Marks all that can be reached from these, which may be any values.
  void mark_from(void* const* pointers, std::size_t count)
  {
    for (std::size_t index = 0; index < count; ++index)
    {
      visit(pointers[index]);
      if (pending_.size() >= 4096)
      {
        drain();
      }
    }
    drain();
  }

  [[nodiscard]] census leave_verdict()
  {
    census counted;
    for (unsigned number = 0; number < regions_.size(); ++number)
    {
      const region& each = regions_[number];
      unsigned dead      = 0;
      for (unsigned word = 0; 32 * word < each.slot_count; ++word)
      {
        dead += count_of_bits(copy_.slot_words(heap_, number * pages_per_slab)[word]);
      }
      copy_.regions(heap_)[number] = dead;
      tally(counted, each.in_use - dead, dead, each.block_bytes);
    }
    for (const run& each : runs_)
    {
      const unsigned dead = *copy_.slot_words(heap_, each.first_page) != 0 ? 1 : 0;
      copy_.regions(heap_)[each.first_page / pages_per_slab] += dead;
      tally(counted, 1 - dead, dead, bytes_in(each.pages));
    }
    return counted;
  }

private:
  struct span
  {
    const char* on_device;
    std::size_t bytes;
    std::size_t offset; // In the mirror.
  };

  // Has no slots unless it is a slab.
  struct region
  {
    unsigned reciprocal; // Of the size, times 2^32: exact for offsets in a slab.
    std::uint16_t block_bytes;
    std::uint16_t slot_count;
    std::uint16_t in_use;
    bool has_pointers;
  };

  struct run
  {
    unsigned first_page;
    unsigned pages;
    bool has_pointers;
  };

  struct object
  {
    void* const* first;
    std::size_t words;
  };

  [[nodiscard]] std::size_t bytes_in(unsigned pages) const noexcept
  {
    return std::size_t{pages} << heap_.page_shift;
  }

  static void tally(census& counted, std::size_t live, std::size_t dead, std::size_t bytes) noexcept
  {
    counted.live_objects += live;
    counted.live_bytes += live * bytes;
    counted.freed_objects += dead;
    counted.freed_bytes += dead * bytes;
  }

  void read_region(unsigned number)
  {
    const heap_detail::slab_word slab{copy_.regions(heap_)[number]};
    if (slab.size_class() < heap_detail::class_count)
    {
      const unsigned bytes = heap_detail::class_bytes(slab.size_class());
      regions_[number]     = {UINT32_MAX / bytes + 1, static_cast<std::uint16_t>(bytes),
                              static_cast<std::uint16_t>(heap_.slots_per_slab(slab.size_class())),
                              static_cast<std::uint16_t>(slab.count()), slab.size_class() < heap_detail::size_count};
    }
    for (unsigned page = number * pages_per_slab;
         slab.value == mirror::has_runs && page < (number + 1) * pages_per_slab; ++page)
    {
      const slot_word word = *copy_.slot_words(heap_, page);
      const unsigned pages = word & ~heap_detail::run_tag;
      if (pages != 0)
      {
        runs_.push_back({page, pages, word == pages});
      }
    }
  }

  void visit(const void* pointer)
  {
    for (const span& in : spans_)
    {
      if (const std::size_t offset = offset_from(in.on_device, pointer); offset < in.bytes)
      {
        mark(in.offset + offset);
        return;
      }
    }
  }

  void mark(std::size_t offset)
  {
    const std::size_t slab_bytes = bytes_in(pages_per_slab);
    const auto page              = static_cast<unsigned>(offset >> heap_.page_shift);
    const region& in             = regions_[page / pages_per_slab];
    if (in.slot_count == 0)
    {
      mark_run(page);
      return;
    }
    const auto slot     = static_cast<unsigned>((offset & (slab_bytes - 1)) * in.reciprocal >> 32);
    slot_word& word     = copy_.slot_words(heap_, page - page % pages_per_slab)[slot / 32];
    const slot_word bit = slot_word{1} << (slot % 32);
    if ((word & bit) != 0 && slot < in.slot_count)
    {
      word &= ~bit;
      if (in.has_pointers)
      {
        schedule((offset & ~(slab_bytes - 1)) + std::size_t{slot} * in.block_bytes, in.block_bytes);
      }
    }
  }

  void mark_run(unsigned page)
  {
    const auto after = std::upper_bound(runs_.begin(), runs_.end(), page,
                                        [](unsigned wanted, const run& each) { return wanted < each.first_page; });
    if (after == runs_.begin())
    {
      return;
    }
    const run& in = after[-1];
    if (page - in.first_page < in.pages && std::exchange(*copy_.slot_words(heap_, in.first_page), 0) != 0
        && in.has_pointers)
    {
      schedule(bytes_in(in.first_page), bytes_in(in.pages));
    }
  }

  void schedule(std::size_t offset, std::size_t bytes)
  {
    pending_.push_back({reinterpret_cast<void* const*>(copy_.bytes + offset), bytes / sizeof(void*)});
  }

  // Objects pass through a short queue on their way from the stack, so that their cache misses overlap.
  void drain()
  {
    constexpr std::size_t most_words = 512;
    std::array<object, 16> fetching{};
    for (std::size_t added = 0, scanned = 0; scanned != added || !pending_.empty();)
    {
      for (; added - scanned < fetching.size() && !pending_.empty(); pending_.pop_back())
      {
        fetching[added++ % fetching.size()] = pending_.back();
        prefetch(static_cast<const void*>(pending_.back().first));
      }
      const object next = fetching[scanned++ % fetching.size()];
      if (next.words > most_words)
      {
        pending_.push_back({next.first + most_words, next.words - most_words});
      }
      std::for_each_n(next.first, (std::min) (next.words, most_words), [this](const void* word) { visit(word); });
      if (++scans_ % 4096 == 0)
      {
        keep_alive_();
      }
    }
  }

  static void prefetch([[maybe_unused]] const void* address) noexcept
  {
#ifdef __GNUC__
    __builtin_prefetch(address);
#endif
  }

  heap_detail::layout heap_;
  mirror copy_;
  std::function<void()> keep_alive_;
  std::vector<span> spans_;
  std::vector<region> regions_;
  std::vector<run> runs_; // By address.
  std::vector<object> pending_;
  std::size_t scans_ = 0;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
