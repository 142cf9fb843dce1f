// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Hands out a heap's pages, as slabs or as runs of any length. Freed pages join their neighbours by being clear bits.

#pragma once

#include <cuda/__heap/layout.h>
#include <cuda/__kernel_memory/lane_group.h>
#include <cuda/__kernel_memory/patience.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

// Setting a page's bit acquires and clearing it releases, which orders one owner's use before the next's. The cursors
// only say where to start looking, and are relaxed.
class page_map
{
public:
  _CCCL_HOST_DEVICE explicit page_map(const layout& heap) noexcept
      : heap_(heap)
  {}

  // These two give the first page, or `none`.

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned claim_slab() const noexcept
  {
    const unsigned first = slab_ticket(pages_per_slab);
    return first < end_page() && try_ticket(first, pages_per_slab) ? first : claim(pages_per_slab, true);
  }

  // In a heap that is nearly empty, the two cursors would race over the same pages. So where a warp's short runs add up
  // to a slab or more, they go among the slabs there.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned claim_run(unsigned pages) const noexcept
  {
    const lane_group group{heap_.head};
    const unsigned own    = pages <= pages_per_word ? pages : 0;
    const auto sum        = static_cast<unsigned>(group.running_sum(own));
    const unsigned end    = end_page() / crowd_share;
    const bool asks       = group.leads() && sum > own && sum >= pages_per_slab;
    const unsigned ticket = group.from_leader(asks ? slab_ticket_below(end, sum) : none);
    const unsigned first  = ticket + sum - own;
    return ticket != none && own != 0 && try_ticket(first, own) ? first : claim(pages, false);
  }

  // Whether a search for one has failed, and no page has come free since.
  [[nodiscard]] _CCCL_HOST_DEVICE bool has_no_slab() const noexcept
  {
    const unsigned end = end_page();
    return end == 0 || was_refused(heap_.head->slab_cursor, pages_per_slab, epoch(end));
  }

  // Pulls the cursors back, so that blocks gather at low addresses and leave long runs above them.
  _CCCL_HOST_DEVICE void release(unsigned first, unsigned pages) const noexcept
  {
    const bool is_left = is_crowded();
    clear(first, pages);
    atomically(heap_.head->run_cursor.next).fetch_min(first, memory_order_relaxed);
    const unsigned region_start = first - first % pages_per_slab;
    is_left ? atomically(crowd().passed_over).fetch_max(~region_start, memory_order_relaxed)
            : atomically(heap_.head->slab_cursor.next).fetch_min(region_start, memory_order_relaxed);
  }

  // Acquires what growth wrote before it moved the end.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned end_page() const noexcept
  {
    return atomically(heap_.head->end_page).load(memory_order_acquire);
  }

private:
  static constexpr bitmap_word all      = ~bitmap_word{0};
  static constexpr unsigned crowd_share = 8; // A crowd may leave gaps in this part of the heap.

  // The first of `pages` that are mostly free, in the fewest trips since a crowd is waiting. Or `none`, if it has sent
  // the cursor back to the gaps that a crowd has left.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned slab_ticket(unsigned pages) const noexcept
  {
    const auto next        = atomically(heap_.head->slab_cursor.next);
    const auto passed_over = atomically(crowd().passed_over);
    const unsigned first   = next.fetch_add(pages, memory_order_relaxed);
    if (~passed_over.load(memory_order_relaxed) < first && (first > end_page() / crowd_share || !is_crowded()))
    {
      next.fetch_min(~passed_over.exchange(0, memory_order_relaxed), memory_order_relaxed);
      return none;
    }
    return first;
  }

  // `none` unless all the pages are below `end`. It leaves the cursor no further on than that.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned slab_ticket_below(unsigned end, unsigned pages) const noexcept
  {
    const auto next = atomically(heap_.head->slab_cursor.next);
    if (next.load(memory_order_relaxed) >= end)
    {
      return none;
    }
    const unsigned first = slab_ticket(static_cast<unsigned>(rounded_up(pages, pages_per_slab)));
    if (first < end && pages <= end - first)
    {
      return first;
    }
    next.fetch_min(first, memory_order_relaxed);
    return none;
  }

  // It looks first, since a claim that fails has held pages from others for a moment.
  [[nodiscard]] _CCCL_HOST_DEVICE bool try_ticket(unsigned first, unsigned pages) const noexcept
  {
    const bitmap_word taken = atomically(heap_.taken_pages()[first / pages_per_word]).load(memory_order_relaxed);
    return (taken & bits_of(first, first + pages)) == 0 && try_set(first, pages);
  }

  // Every request takes a ticket from the cursor. In free space the tickets tile it, and nobody races.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned claim(unsigned pages, bool aligned) const noexcept
  {
    page_cursor& cursor = aligned ? heap_.head->slab_cursor : heap_.head->run_cursor;
    const auto next     = atomically(cursor.next);
    // A search may have seen pages that their claimant then gave up, so it is repeated if any have come free.
    CCCL_ASYNC_DETAIL_ROLLED
    for (int searches_left = 3; searches_left != 0;)
    {
      const unsigned end        = end_page();
      const std::uint64_t began = epoch(end);
      if (pages > end || was_refused(cursor, pages, began))
      {
        break;
      }
      const unsigned ticket = next.fetch_add(pages, memory_order_relaxed);
      const unsigned from   = ticket % (end - end % pages); // Later laps tile it alike.
      const unsigned first  = find_from(from, end, pages, aligned);
      if (first == none)
      {
        atomically(cursor.refusal).store(pages <= 0xFFFF ? began | pages : 0, memory_order_relaxed);
        next.store(0, memory_order_relaxed);
        --searches_left;
        continue;
      }
      if (first > from)
      {
        next.fetch_max(ticket - from + first + pages, memory_order_relaxed);
      }
      else if (first < from)
      {
        next.fetch_min(first + pages, memory_order_relaxed);
      }
      if (try_set_in_turn(first, pages, first != from))
      {
        return first;
      }
      if (aligned)
      {
        atomically(crowd().last_race).store(nanoseconds_now(), memory_order_relaxed);
      }
    }
    return none;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE crowd_notes& crowd() const noexcept
  {
    return heap_.head->crowd;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE bool is_crowded() const noexcept
  {
    const std::int64_t raced = atomically(crowd().last_race).load(memory_order_relaxed);
    return raced != 0 && static_cast<std::uint64_t>(nanoseconds_now() - raced) < 200'000;
  }

  // A long claim takes a word at a time. A search may have found the rest of one, and to take that would leave a gap,
  // so it lets those that are under way finish, within reason.
  [[nodiscard]] _CCCL_HOST_DEVICE bool try_set_in_turn(unsigned first, unsigned pages, bool has_searched) const noexcept
  {
    const auto under_way = atomically(heap_.head->long_claims);
    if (pages > pages_per_word)
    {
      CCCL_ASYNC_DETAIL_ROLLED
      for (int looks = 0; has_searched && looks < 256 && under_way.load(memory_order_acquire) != 0; ++looks)
      {
        nap(1000);
      }
      under_way.fetch_add(1, memory_order_acquire);
    }
    const bool is_set = try_set(first, pages);
    if (pages > pages_per_word)
    {
      under_way.fetch_sub(1, memory_order_release);
    }
    return is_set;
  }

  // Changes whenever pages come free or are added. Acquires those frees, for the search that follows.
  [[nodiscard]] _CCCL_HOST_DEVICE std::uint64_t epoch(unsigned end) const noexcept
  {
    return (atomically(heap_.head->page_frees).load(memory_order_acquire) + end) << 16;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE static bool was_refused(page_cursor& cursor, unsigned pages,
                                                          std::uint64_t now) noexcept
  {
    const std::uint64_t refusal = atomically(cursor.refusal).load(memory_order_relaxed);
    return refusal > now && refusal - now <= (pages <= 0xFFFF ? pages : 0xFFFF);
  }

  // Goes round to the heap's start.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned find_from(unsigned from, unsigned end, unsigned pages,
                                                     bool aligned) const noexcept
  {
    CCCL_ASYNC_DETAIL_ROLLED
    for (;; from = 0)
    {
      if (const unsigned first = find(from, end, pages, aligned); first != none || from == 0)
      {
        return first;
      }
      end = pages < end - from ? from + pages : end;
    }
  }

  // The first free run from `from` on, in the words that begin before `to`.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned find(unsigned from, unsigned to, unsigned pages, bool aligned) const noexcept
  {
    bitmap_word wanted = all << (from % pages_per_word);
    unsigned carried   = 0; // Free pages just before the word.
    CCCL_ASYNC_DETAIL_ROLLED
    for (unsigned word = from / pages_per_word; word * pages_per_word < to; ++word, wanted = all)
    {
      const bitmap_word full = atomically(heap_.full_words()[word / 64]).load(memory_order_relaxed) >> (word % 64);
      const bitmap_word free = ~atomically(heap_.taken_pages()[word]).load(memory_order_relaxed) & wanted;
      if (free == 0)
      {
        word += lowest_bit(~(full >> 1));
        carried = 0;
        continue;
      }
      if (carried + lowest_bit(~free) >= pages)
      {
        return word * pages_per_word - carried;
      }
      if (const bitmap_word starts = run_starts(free, pages) & (aligned ? 0x0001000100010001 : all); starts != 0)
      {
        return word * pages_per_word + lowest_bit(starts);
      }
      if (!aligned)
      {
        carried = free == all ? carried + pages_per_word : 63 - highest_bit(~free);
      }
    }
    return none;
  }

  // The bits at which `pages` set ones begin.
  [[nodiscard]] _CCCL_HOST_DEVICE static bitmap_word run_starts(bitmap_word free, unsigned pages) noexcept
  {
    if (pages >= pages_per_word)
    {
      return 0;
    }
    CCCL_ASYNC_DETAIL_ROLLED
    for (unsigned length = 1; length < pages;)
    {
      const unsigned step = length < pages - length ? length : pages - length;
      free &= free >> step;
      length += step;
    }
    return free;
  }

  // The bits of the pages from `page` to `end` that are in the same word as `page`.
  [[nodiscard]] _CCCL_HOST_DEVICE static bitmap_word bits_of(unsigned page, unsigned end) noexcept
  {
    return (end - page >= pages_per_word ? all : ~(all << (end - page))) << (page % pages_per_word);
  }

  // In ascending order, so that of two claims that cross, the higher succeeds.
  [[nodiscard]] _CCCL_HOST_DEVICE bool try_set(unsigned first, unsigned pages) const noexcept
  {
    CCCL_ASYNC_DETAIL_ROLLED
    for (unsigned page = first; page < first + pages; page = (page | (pages_per_word - 1)) + 1)
    {
      const unsigned word      = page / pages_per_word;
      const bitmap_word bits   = bits_of(page, first + pages);
      const bitmap_word before = atomically(heap_.taken_pages()[word]).fetch_or(bits, memory_order_acquire);
      if ((before & bits) != 0)
      {
        if (const bitmap_word gained = bits & ~before; gained != 0 || page != first)
        {
          clear_in_word(word, gained);
          clear(first, page - first);
        }
        return false;
      }
      if ((before | bits) == all)
      {
        note_full(word);
      }
    }
    return true;
  }

  // A free may have come in between, as in slab_set.
  _CCCL_HOST_DEVICE void note_full(unsigned word) const noexcept
  {
    atomically(heap_.full_words()[word / 64]).fetch_or(bitmap_word{1} << (word % 64), memory_order_acquire);
    if (atomically(heap_.taken_pages()[word]).load(memory_order_relaxed) != all)
    {
      note_not_full(word);
      atomically(heap_.head->page_frees).fetch_add(1, memory_order_release);
    }
  }

  _CCCL_HOST_DEVICE void note_not_full(unsigned word) const noexcept
  {
    atomically(heap_.full_words()[word / 64]).fetch_and(~(bitmap_word{1} << (word % 64)), memory_order_release);
  }

  _CCCL_HOST_DEVICE void clear_in_word(unsigned word, bitmap_word bits) const noexcept
  {
    if (bits != 0 && atomically(heap_.taken_pages()[word]).fetch_and(~bits, memory_order_release) == all)
    {
      note_not_full(word);
    }
  }

  _CCCL_HOST_DEVICE void clear(unsigned first, unsigned pages) const noexcept
  {
    CCCL_ASYNC_DETAIL_ROLLED
    for (unsigned page = first; page < first + pages; page = (page | (pages_per_word - 1)) + 1)
    {
      clear_in_word(page / pages_per_word, bits_of(page, first + pages));
    }
    atomically(heap_.head->page_frees).fetch_add(1, memory_order_release);
  }

  layout heap_; // A copy, or its fields would be loaded again after each atomic operation.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
