// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// How the thread that leads a collection has work done: by the threads that wait, or by the host.

#pragma once

#include <cuda/__gc/tasks.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

// Leaves the answer in `shared.answer`.
CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline bool ask_host(state& shared, errand wanted,
                                                                     std::uint64_t amount = 0) noexcept
{
  atomically(shared.is_asking_host).store(1, memory_order_relaxed);
  const auto answer = shared.host(
    host_request{++shared.requests, wanted, amount, atomically(shared.heap.head->capacity).load(memory_order_relaxed)});
  atomically(shared.is_asking_host).store(0, memory_order_relaxed);
  shared.answer = answer.value;
  shared.failed_calls += answer ? 0 : 1;
  atomically(shared.host_failed).store(answer ? 0 : 1, memory_order_relaxed);
  return static_cast<bool>(answer);
}

// A GPU on which few threads have come to help may have room for more. They need a moment to come.
[[nodiscard]] _CCCL_HOST_DEVICE inline bool is_short_of_hands(state& shared) noexcept
{
  const long long hands = atomically(shared.hands).load(memory_order_relaxed);
  return hands < 8192 && atomically(shared.work).load(memory_order_relaxed) / task_kinds >= 512 + 64 * hands
         && nanoseconds_now() - shared.began > 100'000;
}

// Acquires what the tasks have done.
CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void run_tasks(state& shared, task kind,
                                                                      std::uint64_t count) noexcept
{
  if (count == 0)
  {
    return;
  }
  shared.tasks_posted += count;
  atomically(shared.work)
    .store(static_cast<long long>(count) * task_kinds + static_cast<int>(kind), memory_order_release);
  for (helper own; atomically(shared.tasks_done).load(memory_order_acquire) != shared.tasks_posted;)
  {
    if (shared.may_send_helpers && is_short_of_hands(shared))
    {
      shared.may_send_helpers = false;
      ask_host(shared, errand::send_helpers);
    }
    own.work_or_nap(shared, 2);
  }
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
