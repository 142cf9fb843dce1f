// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The leader's steps that mark all that the roots reach: in rounds on the GPU, or on the host if those are narrow.

#pragma once

#include <cuda/__gc/leader.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

// Many short tasks end sooner in a crowd, and cost a thread that is alone more.
[[nodiscard]] _CCCL_HOST_DEVICE inline bool wants_long_tasks(state& shared) noexcept
{
  return hands_at_work(shared) < 32;
}

// It may read on to a multiple of 64 slots.
_CCCL_HOST_DEVICE inline void mark_roots_at(state& shared, void** first, std::size_t count) noexcept
{
  shared.task_roots = first;
  shared.task_shift = wants_long_tasks(shared) ? 6 : 3;
  run_tasks(shared, task::mark_roots, ((count - 1) >> shared.task_shift) + 1);
}

CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void mark_all_roots(state& shared) noexcept
{
  for (host_root_page* page = shared.host_roots; page != nullptr;
       page                 = with_host(page->next).load(memory_order_acquire))
  {
    mark_roots_at(shared, reinterpret_cast<void**>(page), with_host(page->words).load(memory_order_acquire));
  }
  mark_roots_at(shared, shared.roots(), atomically(shared.root_limit).load(memory_order_relaxed));
}

// It lists those in use once in a collection.
CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void list_regions(state& shared) noexcept
{
  run_tasks(shared, task::list_region, shared.region_count == 0 ? shared.end_page / pages_per_slab : 0);
}

// How many of the listed regions from `first` on the window holds, if each takes `bytes`.
[[nodiscard]] _CCCL_HOST_DEVICE inline unsigned in_window(const state& shared, unsigned first, unsigned bytes) noexcept
{
  const unsigned room = shared.window_bytes / bytes;
  return shared.region_count - first < room ? shared.region_count - first : room;
}

// The host changes nothing but the window, and all that it marks is alive. So if it fails or is late, the rounds go on.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline bool mark_on_host(state& shared) noexcept
{
  // A request that timed out may still be using the window. Once the host has answered another, it is not.
  if (atomically(shared.host_failed).load(memory_order_relaxed) != 0 && !ask_host(shared, errand::none))
  {
    return false;
  }
  for (unsigned first = 0, count = 0; first < shared.region_count; first += count)
  {
    count             = in_window(shared, first, sent_region::bytes(shared.heap));
    shared.task_shift = wants_long_tasks(shared) ? 0 : warp_shift;
    run_tasks(shared, task::send_part_of_region, std::uint64_t{count} << shared.task_shift,
              std::uint64_t{first} << shared.task_shift);
    if (!ask_host(shared, errand::take_regions, first, count))
    {
      return false;
    }
  }
  for (unsigned first = 0, count = 0; first < shared.region_count; first += count)
  {
    count = in_window(shared, first, mark_bytes(shared.heap));
    if (!ask_host(shared, errand::give_marks, first, count))
    {
      return false;
    }
    run_tasks(shared, task::fetch_marks, count, first);
  }
  return true;
}

// Makes what the last round has added the next one's. Gives how much that is, and notes whether any was dropped.
[[nodiscard]] _CCCL_HOST_DEVICE inline unsigned turn_over(mark_queue& queue, bool& has_dropped) noexcept
{
  const std::uint64_t added = ::cuda::std::exchange(queue.added, 0);
  queue.read_half           = queue.capacity - queue.read_half;
  has_dropped               = has_dropped || added > queue.capacity;
  return added < queue.capacity ? static_cast<unsigned>(added) : queue.capacity;
}

// A GPU's thread follows a pointer some hundred times as slowly as a CPU. But the host must be sent the dead objects
// too, so narrow rounds go on until they have taken a twentieth of what that would.
[[nodiscard]] _CCCL_HOST_DEVICE inline bool is_for_the_host(state& shared) noexcept
{
  constexpr std::int64_t least = 1'000'000;
  if (!shared.may_use_host || shared.narrow_time <= least)
  {
    return false;
  }
  list_regions(shared);
  // A region without pointers takes its share of a round trip.
  const std::int64_t regions = shared.regions_with_pointers + shared.region_count / 16;
  const std::int64_t bytes   = regions * pages_per_slab * shared.heap.page_bytes();
  return shared.narrow_time > least + bytes / 32;
}

// Runs tasks that scan `front` objects or pieces, a few for each thread at a time. It is narrow while either are few.
// False if it has broken off, for the host to go on.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline bool
run_round(state& shared, task kind, std::uint64_t count, unsigned front) noexcept
{
  constexpr unsigned narrow = 256;
  for (std::uint64_t first = 0; first < count;)
  {
    const unsigned hands = hands_at_work(shared);
    const bool is_narrow = front < narrow || hands < narrow;
    if (is_narrow && is_for_the_host(shared))
    {
      return false;
    }
    const std::uint64_t slice = count - first < std::uint64_t{16} * hands ? count - first : std::uint64_t{16} * hands;
    shared.narrow_time -= is_narrow ? nanoseconds_now() : 0;
    run_tasks(shared, kind, slice, first);
    shared.narrow_time += is_narrow ? nanoseconds_now() : 0;
    first += slice;
  }
  return true;
}

CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void mark_reachable(state& shared) noexcept
{
  shared.region_count          = 0;
  shared.regions_with_pointers = 0;
  shared.narrow_time           = 0;
  shared.may_use_host          = true;
  for (bool has_dropped = false;;)
  {
    const unsigned objects = turn_over(shared.small_objects, has_dropped);
    const unsigned pieces  = turn_over(shared.large_pieces, has_dropped);
    bool is_whole          = true;
    if (objects + pieces != 0)
    {
      is_whole = run_round(shared, task::scan_part_of_piece, std::uint64_t{pieces} * tasks_per_piece, objects + pieces)
                 && run_round(shared, task::scan_small_object, objects, objects + pieces);
    }
    else if (::cuda::std::exchange(has_dropped, false))
    {
      list_regions(shared);
      is_whole = run_round(shared, task::rescan_stretch,
                           std::uint64_t{shared.region_count} * stretches_per_region(shared), UINT32_MAX);
    }
    else
    {
      return;
    }
    if (!is_whole)
    {
      shared.small_objects.added = 0;
      shared.large_pieces.added  = 0;
      shared.may_use_host        = false;
      has_dropped                = !mark_on_host(shared);
    }
  }
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
