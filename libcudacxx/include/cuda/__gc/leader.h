// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// How the thread that leads a collection has work done: by the threads that wait, or by the host.

#pragma once

#include <cuda/__gc/tasks.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline bool
ask_host(state& shared, errand wanted, std::uint64_t first = 0, std::uint64_t count = 0) noexcept
{
  atomically(shared.is_asking_host).store(1, memory_order_relaxed);
  const bool has_answered = static_cast<bool>(shared.host(host_request{++shared.requests, wanted, first, count}));
  atomically(shared.is_asking_host).store(0, memory_order_relaxed);
  shared.failed_calls += has_answered ? 0 : 1;
  atomically(shared.host_failed).store(has_answered ? 0 : 1, memory_order_relaxed);
  return has_answered;
}

// With the leader's own.
[[nodiscard]] _CCCL_HOST_DEVICE inline unsigned hands_at_work(state& shared) noexcept
{
  return static_cast<unsigned>(atomically(shared.hands).load(memory_order_relaxed)) + 1;
}

// A GPU on which few threads have come to help may have room for more. Both they and the helpers need a moment.
CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void send_for_helpers_if_short(state& shared) noexcept
{
  constexpr unsigned enough = 2048;
  const unsigned hands      = hands_at_work(shared);
  if (hands < enough && atomically(shared.work).load(memory_order_relaxed) / task_kinds > hands
      && nanoseconds_now() - shared.began > 200'000)
  {
    shared.may_send_helpers = false;
    ask_host(shared, errand::send_helpers);
    for (int looks = 0; looks < 50 && hands_at_work(shared) < hands + 256; ++looks)
    {
      nap(8000);
    }
  }
}

// Acquires what the tasks have done.
CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void run_tasks(state& shared, task kind, std::uint64_t count,
                                                                      std::uint64_t first = 0) noexcept
{
  if (count == 0)
  {
    return;
  }
  shared.task_first = first;
  shared.tasks_posted += count;
  atomically(shared.work)
    .store(static_cast<long long>(count) * task_kinds + static_cast<int>(kind), memory_order_release);
  for (helper own; atomically(shared.tasks_done).load(memory_order_acquire) != shared.tasks_posted;)
  {
    if (shared.may_send_helpers)
    {
      send_for_helpers_if_short(shared);
    }
    own.work_or_nap(shared, 2);
  }
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
