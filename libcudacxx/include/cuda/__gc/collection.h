// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Allocation, and the collection that it leads or waits for when the heap is full.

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
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline rooted allocate_rooted(state& shared,
                                                                                            demand wanted) noexcept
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

CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void stop_mark_and_sweep(state& shared) noexcept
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
  if (capacity_of(shared) == shared.heap.head->max_capacity || !ask_host(shared, errand::grow, lacking))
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
  // Or each of the waiting threads might go on to lead a collection for a few bytes.
  const bool is_spent = !has_grown && shared.last.freed_bytes < capacity_of(shared) / 64;
  atomically(shared.hopeless_bytes)
    .store(is_spent ? 0 : (own.object == nullptr ? bytes : UINT64_MAX), memory_order_relaxed);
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

[[nodiscard]] _CCCL_HOST_DEVICE inline bool is_hopeless(state& shared, demand wanted) noexcept
{
  return padded_size(wanted.bytes, wanted.alignment) >= atomically(shared.hopeless_bytes).load(memory_order_relaxed);
}

// For about as long as the last collection took. Threads that retry in a full heap would otherwise keep the gate closed
// to those that are about to drop their objects.
CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void let_others_run(state& shared, std::uint64_t seen) noexcept
{
  constexpr std::int64_t longest = 100'000'000;
  const std::int64_t last        = atomically(shared.last_pause).load(memory_order_relaxed);
  const std::int64_t began       = nanoseconds_now();
  for (std::int64_t now = began; now >= began && now - began < (last < longest ? last : longest)
                                 && atomically(shared.epoch).load(memory_order_relaxed) == (seen & ~std::uint64_t{1});
       now              = nanoseconds_now())
  {
    nap(20'000);
  }
}

// Zeroed and rooted, or null if a collection and growth have not made room.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline rooted allocate(state& shared,
                                                                                     demand wanted) noexcept
{
  if (shared.stress)
  {
    collect(shared);
  }
  for (bool is_last_try = false;;)
  {
    rooted own;
    std::uint64_t seen = 0;
    inside_gate(shared, [&] {
      own  = call_apart<allocate_rooted>(shared, wanted);
      seen = own.object == nullptr ? atomically(shared.epoch).load(memory_order_relaxed) : 0;
    });
    if (own.object != nullptr || is_last_try
        || !heap_detail::could_ever_fit(*shared.heap.head, wanted.bytes, wanted.alignment))
    {
      return own;
    }
    if (is_hopeless(shared, wanted))
    {
      let_others_run(shared, seen);
    }
    if (const collected outcome = call_apart<collect_after>(shared, seen, wanted); outcome.has_led)
    {
      return outcome.own;
    }
    is_last_try = is_hopeless(shared, wanted);
  }
}

[[noreturn]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void
stop_for_lack_of_room(state& shared, std::size_t bytes) noexcept
{
  heap_detail::header& head = *shared.heap.head;
  ::cccl_async::stop(
    "cccl-async: cannot make an object of %llu bytes in a collected heap of %llu bytes, whose maximum is %llu: %s\n",
    printed_size{bytes}, printed_size{atomically(head.capacity).load(memory_order_relaxed)},
    printed_size{head.max_capacity},
    atomically(shared.host_failed).load(memory_order_relaxed) != 0 ? "the host is out of memory, or did not answer"
                                                                   : "a collection has not made room");
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
