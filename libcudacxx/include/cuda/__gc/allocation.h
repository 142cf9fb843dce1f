// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Allocation, which collects when the heap is full, and gives up when that is of no use.

#pragma once

#include <cuda/__gc/collection.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

[[nodiscard]] _CCCL_HOST_DEVICE inline bool is_hopeless(state& shared, demand wanted) noexcept
{
  const unsigned refused = atomically(shared.hopeless_class).load(memory_order_relaxed);
  return padded_size(wanted.bytes, wanted.alignment) >= atomically(shared.hopeless_bytes).load(memory_order_relaxed)
         || (refused != heap_detail::none && refused == class_of(shared, wanted));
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

struct attempt
{
  rooted own;
  std::uint64_t epoch = 0; // If it has failed.
};

[[nodiscard]] _CCCL_HOST_DEVICE inline attempt try_inside_gate(state& shared, demand wanted) noexcept
{
  attempt made;
  inside_gate(shared, [&] {
    made.own   = call_apart<allocate_rooted>(shared, wanted);
    made.epoch = made.own.object == nullptr ? atomically(shared.epoch).load(memory_order_relaxed) : 0;
  });
  return made;
}

// After an attempt that has failed in the epoch `seen`.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline rooted
allocate_by_collecting(state& shared, demand wanted, std::uint64_t seen) noexcept
{
  for (unsigned not_for_room = 0;;)
  {
    if (is_hopeless(shared, wanted))
    {
      let_others_run(shared, seen);
    }
    if (const collected outcome = call_apart<collect_after>(shared, seen, wanted); outcome.has_led)
    {
      return outcome.own;
    }
    // A later collection's verdict is of a heap that others have filled again since this thread asked.
    const bool is_last_try =
      is_hopeless(shared, wanted) && atomically(shared.epoch).load(memory_order_relaxed) == (seen | 1) + 1;
    // A loop of collect() begins its next one before a search of a full heap has ended, and would never let it grow.
    not_for_room = atomically(shared.was_for_room).load(memory_order_relaxed) == 0 ? not_for_room + 1 : 0;
    const attempt made =
      is_last_try || not_for_room < 2 ? try_inside_gate(shared, wanted) : attempt{{}, current_epoch(shared)};
    if (made.own.object != nullptr || is_last_try)
    {
      return made.own;
    }
    seen = made.epoch;
  }
}

// Zeroed and rooted, or null if a collection and growth have not made room.
[[nodiscard]] _CCCL_HOST_DEVICE inline rooted allocate(state& shared, std::size_t bytes, std::size_t alignment,
                                                       bool has_pointers) noexcept
{
  const demand wanted{bytes, alignment, has_pointers};
  if (shared.stress)
  {
    collect(shared);
  }
  const attempt made = try_inside_gate(shared, wanted);
  return made.own.object != nullptr || !heap_detail::could_ever_fit(*shared.heap.head, wanted.bytes, wanted.alignment)
           ? made.own
           : allocate_by_collecting(shared, wanted, made.epoch);
}

[[noreturn]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void
stop_for_lack_of_room(state& shared, std::size_t bytes) noexcept
{
  const heap_detail::header& head = *shared.heap.head;
  ::cccl_async::stop(
    "cccl-async: cannot make an object of %llu bytes in a collected heap of %llu bytes, whose maximum is %llu: %s\n",
    printed_size{bytes}, printed_size{capacity_of(shared)}, printed_size{head.max_capacity},
    atomically(shared.host_failed).load(memory_order_relaxed) != 0 && capacity_of(shared) < head.max_capacity
      ? "the host is out of memory, or did not answer"
      : "a collection has not made room");
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
