// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The task that frees a region's objects that are not marked, and clears the marks of the rest.

#pragma once

#include <cuda/__gc/objects.h>
#include <cuda/std/utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

_CCCL_HOST_DEVICE inline void tally(std::uint64_t& objects, std::uint64_t& bytes, unsigned count,
                                    std::size_t each) noexcept
{
  if (count != 0)
  {
    atomically(objects).fetch_add(count, memory_order_relaxed);
    atomically(bytes).fetch_add(count * each, memory_order_relaxed);
  }
}

// For the option `stress`.
CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void overwrite(char* start, std::size_t bytes) noexcept
{
  CCCL_ASYNC_DETAIL_ROLLED
  for (std::size_t offset = 0; offset < bytes; offset += sizeof(std::uint64_t))
  {
    *reinterpret_cast<std::uint64_t*>(start + offset) = 0xDBDBDBDBDBDBDBDB;
  }
}

// Gives the slots that it has cleared.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline unsigned sweep_slab(state& shared, unsigned region,
                                                                                         unsigned size_class) noexcept
{
  using heap_detail::four_words;
  const auto first          = heap_detail::page_view::of(shared.heap, region * pages_per_slab);
  const unsigned bytes      = heap_detail::class_bytes(size_class);
  const unsigned slot_count = shared.heap.slots_per_slab(size_class);
  CCCL_ASYNC_DETAIL_ROLLED
  for (unsigned slot = 0; shared.stress && slot < slot_count; ++slot)
  {
    if (((first.slot_words[slot / 32] & ~first.marks(shared.heap)[slot / 32]) >> slot % 32 & 1) != 0)
    {
      overwrite(first.bytes + std::size_t{slot} * bytes, bytes);
    }
  }
  auto* const in_use = reinterpret_cast<four_words*>(first.slot_words);
  auto* const marks  = reinterpret_cast<four_words*>(first.marks(shared.heap));
  unsigned before    = 0;
  unsigned live      = 0;
  CCCL_ASYNC_DETAIL_ROLLED
  for (unsigned index = 0; 128 * index < slot_count; ++index)
  {
    const four_words marked = marks[index];
    before += four_words{in_use[index]}.count();
    live += marked.count();
    in_use[index] = marked;
    marks[index]  = {};
  }
  tally(shared.last.live_objects, shared.last.live_bytes, live, bytes);
  tally(shared.last.freed_objects, shared.last.freed_bytes, before - live, bytes);
  return before - live;
}

// Does nothing unless a run begins at the page.
CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void sweep_run(state& shared, unsigned page) noexcept
{
  const auto first        = heap_detail::page_view::of(shared.heap, page);
  const std::size_t bytes = std::size_t{*first.slot_words & ~heap_detail::run_tag} << shared.heap.page_shift;
  if (bytes == 0)
  {
    return;
  }
  if (::cuda::std::exchange(*first.marks(shared.heap), 0) != 0)
  {
    tally(shared.last.live_objects, shared.last.live_bytes, 1, bytes);
    return;
  }
  tally(shared.last.freed_objects, shared.last.freed_bytes, 1, bytes);
  overwrite(first.bytes, shared.stress ? bytes : 0);
  static_cast<void>(heap_detail::free_large(shared.heap, first, first.bytes, 0));
}

_CCCL_HOST_DEVICE inline void sweep_region(state& shared, unsigned region) noexcept
{
  if (used_region(shared.heap, region).number == heap_detail::none)
  {
    return;
  }
  const unsigned size_class = heap_detail::slab_word{shared.heap.slab_word_of(region)}.size_class();
  if (size_class == heap_detail::none)
  {
    CCCL_ASYNC_DETAIL_ROLLED
    for (unsigned page = 0; page < pages_per_slab; ++page)
    {
      sweep_run(shared, region * pages_per_slab + page);
    }
  }
  else if (const unsigned freed = sweep_slab(shared, region, size_class); freed != 0)
  {
    heap_detail::slab_class{shared.heap, size_class, region}.give_back(region, freed);
  }
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
