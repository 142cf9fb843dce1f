// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Stops the world without waiting for every thread: only for those that are moving a pointer at that moment.

#pragma once

#include <cuda/__gc/tasks.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

// Entering and closing both add to a shard's word, so one of them sees the other with no fence. Each acquires, and
// leaving and opening release. Closings add up, since the next may begin while the last is still opening shards.
inline constexpr unsigned gate_closed = 1U << 24;

[[nodiscard]] _CCCL_HOST_DEVICE inline bool enter_finds_open(unsigned& shard) noexcept
{
  const lane_group group{&shard};
  const unsigned before =
    group.from_leader(group.leads() ? atomically(shard).fetch_add(group.size(), memory_order_acquire) : 0);
  group.order_memory();
  return before < gate_closed;
}

// With whichever lanes leave at that moment, which need not be those that came in together.
_CCCL_HOST_DEVICE inline void leave_gate(unsigned& shard) noexcept
{
  const lane_group group{&shard};
  group.order_memory();
  if (group.leads())
  {
    atomically(shard).fetch_sub(group.size(), memory_order_release);
  }
}

_CCCL_HOST_DEVICE inline void wait_at_gate(state& shared, unsigned& shard) noexcept
{
  leave_gate(shard);
  help_until(shared, [&] { return atomically(shard).load(memory_order_relaxed) < gate_closed; });
}

// Runs `body()` while no collection does. It must wait for nothing but other threads inside the gate.
template <class Body>
_CCCL_HOST_DEVICE void inside_gate(state& shared, Body body) noexcept
{
  unsigned& shard = shared.gate[scatter::for_warp().below(static_cast<unsigned>(shared.gate.size()))].word;
  while (!enter_finds_open(shard))
  {
    call_apart<wait_at_gate>(shared, shard);
  }
  body();
  leave_gate(shard);
}

_CCCL_HOST_DEVICE inline void close_gate(state& shared) noexcept
{
  CCCL_ASYNC_DETAIL_ROLLED
  for (gate_shard& shard : shared.gate)
  {
    atomically(shard.word).fetch_add(gate_closed, memory_order_relaxed);
  }
  CCCL_ASYNC_DETAIL_ROLLED
  for (gate_shard& shard : shared.gate)
  {
    for (helper own; atomically(shard.word).load(memory_order_acquire) % gate_closed != 0;)
    {
      own.work_or_nap(shared, 4);
    }
  }
}

_CCCL_HOST_DEVICE inline void open_gate(state& shared) noexcept
{
  CCCL_ASYNC_DETAIL_ROLLED
  for (gate_shard& shard : shared.gate)
  {
    atomically(shard.word).fetch_sub(gate_closed, memory_order_release);
  }
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
