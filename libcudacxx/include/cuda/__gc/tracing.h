// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The leader's steps that mark all that the roots reach: in rounds on the GPU, or on the host if the front stays
// narrow.

#pragma once

#include <cuda/__gc/leader.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void mark_all_roots(state& shared) noexcept
{
  for (host_root_page* page = shared.host_roots; page != nullptr;
       page                 = with_host(page->next).load(memory_order_acquire))
  {
    shared.task_roots = reinterpret_cast<void**>(page + 1);
    run_tasks(shared, task::mark_roots,
              (with_host(page->words).load(memory_order_acquire) + roots_per_task - 1) / roots_per_task);
  }
  shared.task_roots = shared.roots();
  run_tasks(shared, task::mark_roots, atomically(shared.root_limit).load(memory_order_relaxed) / roots_per_task);
}

// Of the regions that may hold pointers, which it lists once in a collection.
CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline std::uint64_t stretch_count(state& shared) noexcept
{
  if (shared.region_count == 0)
  {
    run_tasks(shared, task::list_region, shared.end_page / pages_per_slab);
  }
  return std::uint64_t{shared.region_count} * stretches_per_region(shared);
}

// The host gets every pointer to an object that is not marked, and names those that can be reached. It changes nothing
// but the window, and all that it has named is alive, so if it fails or is late the rounds can go on.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline bool trace_on_host(state& shared) noexcept
{
  // A request that timed out may still be using the window. Once the host has answered another, it is not.
  if (atomically(shared.host_failed).load(memory_order_relaxed) != 0 && !ask_host(shared, errand::none))
  {
    return false;
  }
  errand next       = errand::take_first_edges;
  shared.edge_count = 0;
  shared.task_first = 0;
  for (bool is_last = false; !is_last;)
  {
    const std::uint64_t left = stretch_count(shared) - shared.task_first;
    const unsigned room      = (shared.window_edges - shared.edge_count) / (stretch_bytes / sizeof(void*));
    const auto batch         = static_cast<unsigned>(left < room ? left : room);
    is_last                  = left <= room;
    run_tasks(shared, task::export_stretch, batch);
    shared.task_first += batch;
    if ((is_last || shared.edge_count > shared.window_edges / 2)
        && !ask_host(shared, ::cuda::std::exchange(next, errand::take_more_edges),
                     ::cuda::std::exchange(shared.edge_count, 0)))
    {
      return false;
    }
  }
  for (bool has_more = true; has_more;)
  {
    if (!ask_host(shared, errand::give_reached))
    {
      return false;
    }
    has_more = shared.answer == 2 * std::uint64_t{shared.window_edges};
    run_tasks(shared, task::mark_reached, shared.answer);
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

// A GPU follows one pointer some hundred times as slowly as a CPU does in a table of edges. But the host must be sent
// the dead objects' edges too, so narrow rounds go on until they have taken about a tenth of what that would.
[[nodiscard]] _CCCL_HOST_DEVICE inline bool is_for_the_host(state& shared, std::int64_t narrow_time) noexcept
{
  constexpr std::int64_t least = 1'000'000;
  return narrow_time > least && narrow_time > least + 8 * static_cast<std::int64_t>(stretch_count(shared));
}

CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void mark_reachable(state& shared) noexcept
{
  constexpr unsigned narrow = 256;
  shared.region_count       = 0;
  shared.narrow_time        = 0;
  for (bool has_dropped = false, may_use_host = true;;)
  {
    const unsigned objects = turn_over(shared.small_objects, has_dropped);
    const unsigned pieces  = turn_over(shared.large_pieces, has_dropped);
    const bool is_narrow   = objects + pieces < narrow;
    if (objects + pieces == 0)
    {
      if (!::cuda::std::exchange(has_dropped, false))
      {
        return;
      }
      run_tasks(shared, task::rescan_stretch, stretch_count(shared));
      continue;
    }
    if (is_narrow && may_use_host && is_for_the_host(shared, shared.narrow_time))
    {
      if (trace_on_host(shared))
      {
        return;
      }
      may_use_host = false;
      has_dropped  = true; // What the host has named was not scanned.
    }
    shared.narrow_time -= is_narrow ? nanoseconds_now() : 0;
    run_tasks(shared, task::scan_part_of_piece, std::uint64_t{pieces} * tasks_per_piece);
    run_tasks(shared, task::scan_small_object, objects);
    shared.narrow_time += is_narrow ? nanoseconds_now() : 0;
  }
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
