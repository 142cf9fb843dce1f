// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A collection: one thread leads it, and the others that need it help.

#pragma once

#include <cuda/__gc/root_slots.h>
#include <cuda/__gc/tracing.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

struct demand
{
  std::size_t bytes     = 0;
  std::size_t alignment = 0; // 0 if nothing is wanted.
  bool has_pointers     = false;
};

// Inside the gate, or while leading a collection. The whole block is zeroed, or old pointers in it would be followed.
[[nodiscard]] _CCCL_HOST_DEVICE inline rooted allocate_rooted(state& shared, demand wanted) noexcept
{
  struct alignas(block_granule) granule
  {
    std::uint64_t low;
    std::uint64_t high;
  };

  const unsigned limit = atomically(shared.root_limit).load(memory_order_relaxed);
  const auto block     = heap_detail::allocate_block(shared.heap, wanted.bytes, wanted.alignment, !wanted.has_pointers);
  if (block.address == nullptr)
  {
    return {};
  }
  const std::size_t zeroed = wanted.has_pointers ? block.bytes : granular(wanted.bytes);
  CCCL_ASYNC_DETAIL_ROLLED
  for (std::size_t index = 0; index < zeroed / block_granule; ++index)
  {
    static_cast<granule*>(block.address)[index] = {};
  }
  return {block.address, claim_slot(shared, limit, block.address)};
}

[[nodiscard]] _CCCL_HOST_DEVICE inline std::uint64_t capacity_of(state& shared) noexcept
{
  return atomically(shared.heap.head->capacity).load(memory_order_relaxed);
}

_CCCL_HOST_DEVICE inline void stop_mark_and_sweep(state& shared) noexcept
{
  shared.began            = nanoseconds_now();
  shared.may_send_helpers = shared.has_helpers;
  close_gate(shared);
  shared.end_page = atomically(shared.heap.head->end_page).load(memory_order_relaxed);
  run_tasks(shared, task::recall_slots, shared.heap.all_shards()); // They would pass for objects.
  mark_all_roots(shared);
  mark_reachable(shared);
  shared.last = {};
  run_tasks(shared, task::sweep_region, shared.end_page / pages_per_slab);
  shared.total_freed_bytes += shared.last.freed_bytes;
}

// The host only maps memory. A memset of its own could need a kernel.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline bool grow(state& shared,
                                                                               std::size_t lacking) noexcept
{
  if (capacity_of(shared) == shared.heap.head->max_capacity
      || !ask_host(shared, errand::grow, capacity_of(shared), lacking))
  {
    return false;
  }
  const heap_detail::growth& grown = *shared.grown;
  shared.task_slots                = grown.fresh_slots;
  run_tasks(shared, task::zero_slots, grown.slot_bytes / zeroed_per_task);
  if (grown.guard_word != heap_detail::none)
  {
    atomically(shared.heap.taken_pages()[grown.guard_word]).store(~heap_detail::bitmap_word{0}, memory_order_relaxed);
  }
  if (grown.extent_index != heap_detail::none)
  {
    shared.heap.head->extents[grown.extent_index] = grown.added;
  }
  atomically(shared.heap.head->capacity).store(grown.capacity, memory_order_relaxed);
  atomically(shared.heap.head->end_page).store(grown.end_page, memory_order_release);
  return true;
}

[[nodiscard]] _CCCL_HOST_DEVICE inline unsigned class_of(const state& shared, demand wanted) noexcept
{
  return heap_detail::class_of(shared.heap, wanted.bytes, wanted.alignment, !wanted.has_pointers);
}

// The leader is served before the gate opens, so that null means that there really is no room.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline rooted serve_leader(state& shared,
                                                                                         demand wanted) noexcept
{
  const std::size_t bytes = padded_size(wanted.bytes, wanted.alignment);
  rooted own              = call_apart<allocate_rooted>(shared, wanted);
  // Collections would come ever more often in a heap that is over half full.
  const bool is_tight  = own.object == nullptr || shared.last.freed_bytes < capacity_of(shared) / 2;
  const bool has_grown = is_tight && grow(shared, own.object == nullptr ? bytes : 0);
  if (has_grown && own.object == nullptr)
  {
    own = call_apart<allocate_rooted>(shared, wanted);
    // That may have been the growth for an earlier, smaller request, whose answer was lost.
    if (own.object == nullptr && grow(shared, bytes))
    {
      own = call_apart<allocate_rooted>(shared, wanted);
    }
  }
  if (!has_grown && shared.last.freed_bytes < capacity_of(shared) / 64)
  {
    // Or each of the waiting threads might go on to lead a collection for a few bytes.
    atomically(shared.hopeless_bytes).store(0, memory_order_relaxed);
  }
  else if (own.object == nullptr)
  {
    const std::size_t large = shared.heap.largest_in_slab() + std::size_t{1};
    atomically(shared.hopeless_bytes).store(bytes > large ? bytes : large, memory_order_relaxed);
    atomically(shared.hopeless_class).store(class_of(shared, wanted), memory_order_relaxed);
  }
  return own;
}

CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void end_collection(state& shared) noexcept
{
  const std::int64_t pause = nanoseconds_now() - shared.began;
  atomically(shared.last_pause).store(pause, memory_order_relaxed);
  shared.total_pause += pause;
  shared.longest_pause = pause > shared.longest_pause ? pause : shared.longest_pause;
  atomically(shared.epoch).fetch_add(1, memory_order_release);
  open_gate(shared);
}

[[nodiscard]] _CCCL_HOST_DEVICE inline rooted lead_collection(state& shared, demand wanted) noexcept
{
  call_apart<stop_mark_and_sweep>(shared);
  atomically(shared.hopeless_bytes).store(UINT64_MAX, memory_order_relaxed);
  atomically(shared.hopeless_class).store(heap_detail::none, memory_order_relaxed);
  atomically(shared.was_for_room).store(wanted.alignment != 0 ? 1 : 0, memory_order_relaxed);
  const rooted own = wanted.alignment != 0 ? serve_leader(shared, wanted) : rooted{};
  end_collection(shared);
  return own;
}

struct collected
{
  bool has_led = false;
  rooted own;
};

// Leads or helps a collection that stops the world after `seen` was read inside the gate. Taking the lead acquires what
// the last leader wrote.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline collected
collect_after(state& shared, std::uint64_t seen, demand wanted) noexcept
{
  const auto epoch = atomically(shared.epoch);
  if (std::uint64_t expected = seen;
      seen % 2 == 0 && epoch.compare_exchange_strong(expected, seen + 1, memory_order_acquire, memory_order_relaxed))
  {
    return {true, lead_collection(shared, wanted)};
  }
  help_until(shared, [&] { return epoch.load(memory_order_relaxed) > (seen | 1); });
  static_cast<void>(epoch.load(memory_order_acquire));
  return {};
}

[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline std::uint64_t current_epoch(state& shared) noexcept
{
  std::uint64_t seen = 0;
  inside_gate(shared, [&] { seen = atomically(shared.epoch).load(memory_order_relaxed); });
  return seen;
}

_CCCL_HOST_DEVICE inline void collect(state& shared) noexcept
{
  nap(50'000); // Threads at the gate look that seldom, and a loop of collections must not shut them out.
  static_cast<void>(call_apart<collect_after>(shared, current_epoch(shared), demand{}));
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
