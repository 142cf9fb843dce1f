// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The tasks that send regions to the host through a window of pinned memory, and fetch their marks back. The host's own
// copies could be queued behind the very kernel that waits for them.

#pragma once

#include <cuda/__gc/objects.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

[[nodiscard]] _CCCL_HOST_DEVICE inline unsigned mark_bytes(const heap_detail::layout& heap) noexcept
{
  return heap.words_per_region() * unsigned{sizeof(slot_word)};
}

// In the window it is followed by the region's slot words and marks, and by room for its pages.
struct alignas(16) sent_region
{
  std::uint64_t slab_word;
  unsigned number;
  bool has_pointers; // If not, the pages are left out.

  [[nodiscard]] _CCCL_HOST_DEVICE static unsigned bytes(const heap_detail::layout& heap) noexcept
  {
    return unsigned{sizeof(sent_region)} + 2 * mark_bytes(heap) + pages_per_slab * heap.page_bytes();
  }
};

// Copies 16 bytes in every `step`, with several loads in flight since the thread may be alone.
CCCL_ASYNC_DETAIL_OUT_OF_LINE CCCL_ASYNC_DETAIL_RACES_BY_DESIGN _CCCL_HOST_DEVICE inline void
copy_granules(void* to, const void* from, unsigned first, unsigned bytes, unsigned step) noexcept
{
  using heap_detail::four_words;
  constexpr unsigned together = 8;
  CCCL_ASYNC_DETAIL_ROLLED
  for (unsigned at = first; at < bytes; at += together * step)
  {
    four_words loaded[together]; // NOLINT(modernize-avoid-c-arrays): a sanitizer would see into a class's functions.
    for (unsigned index = 0; index < together; ++index)
    {
      const unsigned offset = at + index * step < bytes ? at + index * step : at;
      loaded[index]         = *reinterpret_cast<const four_words*>(static_cast<const char*>(from) + offset);
    }
    for (unsigned index = 0; index < together && at + index * step < bytes; ++index)
    {
      *reinterpret_cast<four_words*>(static_cast<char*>(to) + (at + index * step)) = loaded[index];
    }
  }
}

// Its parts are interleaved, so that the lanes of a warp write side by side.
_CCCL_HOST_DEVICE inline void send_part_of_region(state& shared, std::uint64_t index) noexcept
{
  const unsigned step             = unsigned{block_granule} << shared.task_shift;
  const heap_detail::layout& heap = shared.heap;
  const listed_region region      = shared.regions[index >> shared.task_shift];
  const auto part                 = static_cast<unsigned>(index * block_granule) & (step - 1);
  const auto first                = heap_detail::page_view::of(heap, region.number * pages_per_slab);
  char* const to = shared.window + ((index - shared.task_first) >> shared.task_shift) * sent_region::bytes(heap);
  if (part == 0)
  {
    *reinterpret_cast<sent_region*>(to) = {heap.slab_word_of(region.number), region.number, region.has_pointers};
  }
  copy_granules(to + sizeof(sent_region), first.slot_words, part, 2 * mark_bytes(heap), step);
  copy_granules(to + sizeof(sent_region) + 2 * std::size_t{mark_bytes(heap)}, first.bytes, part,
                region.has_pointers ? pages_per_slab * heap.page_bytes() : 0, step);
  NV_IF_TARGET(NV_IS_DEVICE, (__threadfence_system();))
}

_CCCL_HOST_DEVICE inline void fetch_marks(state& shared, std::uint64_t index) noexcept
{
  const heap_detail::layout& heap = shared.heap;
  copy_granules(heap_detail::page_view::of(heap, shared.regions[index].number * pages_per_slab).marks(heap),
                shared.window + (index - shared.task_first) * mark_bytes(heap), 0, mark_bytes(heap), block_granule);
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
