// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The tasks that follow pointers. Each is one thread's, and leaves in the queues what it has marked but not scanned.

#pragma once

#include <cuda/__gc/objects.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

inline constexpr unsigned largest_small_object = 512;
inline constexpr unsigned piece_bytes          = 4096; // Of a larger object.
inline constexpr unsigned tasks_per_piece      = 32;
inline constexpr unsigned stretch_bytes        = 256; // Of a region.

// An address and a length of up to a piece, both multiples of 16.
struct queue_item
{
  std::uint64_t value = 0;

  [[nodiscard]] _CCCL_HOST_DEVICE static queue_item of(const char* start, std::size_t bytes) noexcept
  {
    return {reinterpret_cast<std::uintptr_t>(start) << 5 | bytes >> 4};
  }

  [[nodiscard]] _CCCL_HOST_DEVICE static queue_item in(const mark_queue& queue, std::uint64_t index) noexcept
  {
    return {queue.items[queue.read_half + index]};
  }

  [[nodiscard]] _CCCL_HOST_DEVICE const char* start() const noexcept
  {
    return reinterpret_cast<const char*>(value >> 9 << 4); // NOLINT(performance-no-int-to-ptr)
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned bytes() const noexcept
  {
    return static_cast<unsigned>(value & low_bits(9)) << 4;
  }
};

// Gives each lane a number of its own.
template <class Count>
[[nodiscard]] _CCCL_HOST_DEVICE Count take_number(Count& count) noexcept
{
  const lane_group group{&count};
  return group.from_leader(group.leads() ? atomically(count).fetch_add(group.size(), memory_order_relaxed) : 0)
         + group.rank();
}

_CCCL_HOST_DEVICE inline void enqueue(state& shared, const char* start, std::size_t bytes) noexcept
{
  const bool is_small = bytes <= largest_small_object;
  mark_queue& queue   = is_small ? shared.small_objects : shared.large_pieces;
  std::uint64_t index = is_small
                          ? take_number(queue.added)
                          : atomically(queue.added).fetch_add((bytes - 1) / piece_bytes + 1, memory_order_relaxed);
  CCCL_ASYNC_DETAIL_ROLLED
  for (; bytes != 0 && index < queue.capacity; ++index)
  {
    const std::size_t piece                               = bytes < piece_bytes ? bytes : piece_bytes;
    queue.items[queue.capacity - queue.read_half + index] = queue_item::of(start, piece).value;
    start += piece;
    bytes -= piece;
  }
}

// Marks what the value points into. If the caller `may_keep` one to scan it itself, it may get a small object.
CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline queue_item visit(state& shared, const void* value,
                                                                        bool may_keep = false) noexcept
{
  const object found = object::around(shared.heap, shared.end_page, value);
  if (found.start == nullptr || !found.try_mark() || !found.has_pointers)
  {
    return {};
  }
  if (may_keep && found.bytes <= largest_small_object)
  {
    return queue_item::of(found.start, found.bytes);
  }
  enqueue(shared, found.start, found.bytes);
  return {};
}

// Goes on to the first new object that each points to, up to `steps` times, so that a list needs few rounds.
_CCCL_HOST_DEVICE inline void scan(state& shared, const char* start, unsigned bytes, unsigned steps) noexcept
{
  queue_item next;
  CCCL_ASYNC_DETAIL_ROLLED
  while (bytes != 0)
  {
    if (const void* const value = word_at(start); value != nullptr)
    {
      next.value |= visit(shared, value, next.value == 0 && steps != 0).value;
    }
    start += sizeof(void*);
    bytes -= unsigned{sizeof(void*)};
    if (bytes == 0)
    {
      start = next.start();
      bytes = next.bytes();
      next  = {};
      --steps;
    }
  }
}

// Acquires each slot's release: what a thread did before it dropped a root is seen by the rounds that follow. So no
// object may be scanned until every root has been read.
_CCCL_HOST_DEVICE inline void mark_roots(state& shared, std::uint64_t index) noexcept
{
  constexpr unsigned together     = 8; // Loads in flight: most slots are null, and the thread may be alone.
  ::cuda::std::memory_order order = memory_order_acquire;
  NV_IF_TARGET(NV_IS_DEVICE, (order = memory_order_relaxed;))
  void** const first   = shared.task_roots + (index << shared.task_shift);
  std::uint64_t in_use = 0;
  CCCL_ASYNC_DETAIL_ROLLED
  for (unsigned slot = 0; slot < 1U << shared.task_shift; slot += together)
  {
    for (unsigned next = 0; next < together; ++next)
    {
      in_use |= std::uint64_t{with_host(first[slot + next]).load(order) != nullptr} << (slot + next);
    }
  }
  CCCL_ASYNC_DETAIL_ROLLED
  for (; in_use != 0; in_use &= in_use - 1)
  {
    visit(shared, with_host(first[lowest_bit(in_use)]).load(order));
  }
  NV_IF_TARGET(NV_IS_DEVICE, (__threadfence();))
}

_CCCL_HOST_DEVICE inline void scan_small_object(state& shared, std::uint64_t index) noexcept
{
  const auto item = queue_item::in(shared.small_objects, index);
  scan(shared, item.start(), item.bytes(), 64);
}

// An array's elements go through the queue, so that each gets a thread of its own.
_CCCL_HOST_DEVICE inline void scan_part_of_piece(state& shared, std::uint64_t index) noexcept
{
  constexpr unsigned part = piece_bytes / tasks_per_piece;
  const auto item         = queue_item::in(shared.large_pieces, index / tasks_per_piece);
  const unsigned offset   = static_cast<unsigned>(index % tasks_per_piece) * part;
  scan(shared, item.start() + offset, offset < item.bytes() ? part : 0, 0); // Large sizes are multiples of a part.
}

// Lists the region if it is in use.
_CCCL_HOST_DEVICE inline void list_region(state& shared, unsigned region) noexcept
{
  const heap_detail::layout& heap = shared.heap;
  if (used_region(heap, region).number == heap_detail::none)
  {
    return;
  }
  const unsigned size_class = heap_detail::slab_word{heap.slab_word_of(region)}.size_class();
  bool has_pointers         = size_class < heap_detail::size_count;
  CCCL_ASYNC_DETAIL_ROLLED
  for (unsigned page = 0; size_class == heap_detail::none && !has_pointers && page < pages_per_slab; ++page)
  {
    has_pointers = object::in_run(heap, heap_detail::page_view::of(heap, region * pages_per_slab + page)).has_pointers;
  }
  shared.regions[take_number(shared.region_count)] = {region, has_pointers};
  atomically(shared.regions_with_pointers).fetch_add(has_pointers ? 1 : 0, memory_order_relaxed);
}

[[nodiscard]] _CCCL_HOST_DEVICE inline unsigned stretches_per_region(const state& shared) noexcept
{
  return pages_per_slab * shared.heap.page_bytes() / stretch_bytes;
}

// Scans the marked objects in a stretch of the listed regions, and so finds again what a full queue has dropped.
_CCCL_HOST_DEVICE inline void rescan_stretch(state& shared, std::uint64_t index) noexcept
{
  const unsigned per_region  = stretches_per_region(shared);
  const listed_region region = shared.regions[index >> lowest_bit(per_region)];
  const char* at             = heap_detail::page_view::of(shared.heap, region.number * pages_per_slab).bytes
                               + (index & (per_region - 1)) * stretch_bytes;
  CCCL_ASYNC_DETAIL_ROLLED
  for (unsigned left = region.has_pointers ? stretch_bytes : 0; left != 0;)
  {
    const object found     = object::around(shared.heap, shared.end_page, at);
    const std::size_t rest = found.start != nullptr ? found.bytes - offset_from(found.start, at) : block_granule;
    const unsigned bytes   = rest < left ? static_cast<unsigned>(rest) : left;
    scan(shared, at, found.has_pointers && found.is_marked() ? bytes : 0, 0);
    at += bytes;
    left -= bytes;
  }
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
