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

#ifdef __CUDACC__
// Brings the next granules into L1 in one trip, which a prefetch does not. Some must be `left`.
__device__ inline void warm_up(const heap_detail::four_words* next, unsigned left) noexcept
{
  constexpr unsigned granules = 64;
  if (left % granules != 0)
  {
    return;
  }
  unsigned mixed = 0;
  for (unsigned index = 0; index < granules; index += 2)
  {
    mixed ^= next[index].each[0];
  }
  if (mixed == UINT32_MAX) // ptxas drops loads that have no use.
  {
    nap(0);
  }
}
#endif

// Copies 16 bytes in every `Step`, with several loads in flight since the thread may be alone.
template <unsigned Step>
CCCL_ASYNC_DETAIL_OUT_OF_LINE CCCL_ASYNC_DETAIL_RACES_BY_DESIGN _CCCL_HOST_DEVICE void
copy_granules(void* to, const void* from, unsigned first, unsigned bytes) noexcept
{
  using heap_detail::four_words;
  constexpr unsigned together = 8;
  constexpr std::size_t apart = Step / block_granule;
  auto* target                = static_cast<four_words*>(to) + first / block_granule;
  const auto* source          = static_cast<const four_words*>(from) + first / block_granule;
  unsigned left               = (bytes + Step - 1 - first) / Step;
  CCCL_ASYNC_DETAIL_ROLLED
  for (; left >= together; left -= together, target += together * apart, source += together * apart)
  {
    if constexpr (apart == 1)
    {
      NV_IF_TARGET(NV_IS_DEVICE, (warm_up(source, left);))
    }
    four_words loaded[together]; // NOLINT(modernize-avoid-c-arrays): a sanitizer would see into a class's functions.
    for (unsigned index = 0; index < together; ++index)
    {
      loaded[index] = source[index * apart];
    }
    for (unsigned index = 0; index < together; ++index)
    {
      target[index * apart] = loaded[index];
    }
  }
  CCCL_ASYNC_DETAIL_ROLLED
  for (; left != 0; --left, target += apart, source += apart)
  {
    *target = *source;
  }
}

inline constexpr unsigned warp_shift = 5; // A region is sent whole, or in a part for each lane of a warp.

// Its parts are interleaved, so that the lanes of a warp write side by side.
_CCCL_HOST_DEVICE inline void send_part_of_region(state& shared, std::uint64_t index) noexcept
{
  const heap_detail::layout& heap = shared.heap;
  const listed_region region      = shared.regions[index >> shared.task_shift];
  const auto part                 = static_cast<unsigned>((index & ((1U << shared.task_shift) - 1)) * block_granule);
  const auto first                = heap_detail::page_view::of(heap, region.number * pages_per_slab);
  char* const to  = shared.window + ((index - shared.task_first) >> shared.task_shift) * sent_region::bytes(heap);
  const auto send = [&](std::size_t offset, const void* from, unsigned bytes) {
    shared.task_shift == 0 ? copy_granules<block_granule>(to + offset, from, part, bytes)
                           : copy_granules<block_granule << warp_shift>(to + offset, from, part, bytes);
  };
  if (part == 0)
  {
    *reinterpret_cast<sent_region*>(to) = {heap.slab_word_of(region.number), region.number, region.has_pointers};
  }
  send(sizeof(sent_region), first.slot_words, 2 * mark_bytes(heap));
  send(sizeof(sent_region) + 2 * std::size_t{mark_bytes(heap)}, first.bytes,
       region.has_pointers ? pages_per_slab * heap.page_bytes() : 0);
  NV_IF_TARGET(NV_IS_DEVICE, (__threadfence_system();))
}

_CCCL_HOST_DEVICE inline void fetch_marks(state& shared, std::uint64_t index) noexcept
{
  const heap_detail::layout& heap = shared.heap;
  copy_granules<block_granule>(
    heap_detail::page_view::of(heap, shared.regions[index].number * pages_per_slab).marks(heap),
    shared.window + (index - shared.task_first) * mark_bytes(heap), 0, mark_bytes(heap));
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
