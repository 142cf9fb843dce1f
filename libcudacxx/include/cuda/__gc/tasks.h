// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A collection's work, in tasks that any waiting thread can take, since a full GPU cannot start a kernel for it.

#pragma once

#include <cuda/__gc/marking.h>
#include <cuda/__gc/sweeping.h>
#include <cuda/__gc/window.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

enum class task : unsigned char
{
  recall_slots,
  mark_roots,
  scan_small_object,
  scan_part_of_piece,
  list_region,
  rescan_stretch,
  send_part_of_region,
  fetch_marks,
  sweep_region,
  zero_slots
};

inline constexpr int task_kinds              = 16;
inline constexpr std::size_t zeroed_per_task = 128; // Bytes. A growth's slot words are a multiple.

_CCCL_HOST_DEVICE inline void run_task(state& shared, task kind, std::uint64_t index) noexcept
{
  const auto number = static_cast<unsigned>(index);
  switch (kind)
  {
    case task::recall_slots:
      heap_detail::slab_class::recall(shared.heap, number >> shared.heap.shard_shift, number);
      break;
    case task::mark_roots:
      mark_roots(shared, index);
      break;
    case task::scan_small_object:
      scan_small_object(shared, index);
      break;
    case task::scan_part_of_piece:
      scan_part_of_piece(shared, index);
      break;
    case task::list_region:
      list_region(shared, number);
      break;
    case task::rescan_stretch:
      rescan_stretch(shared, index);
      break;
    case task::send_part_of_region:
      send_part_of_region(shared, index);
      break;
    case task::fetch_marks:
      fetch_marks(shared, index);
      break;
    case task::sweep_region:
      sweep_region(shared, number);
      break;
    case task::zero_slots:
      using zeroed = ::cuda::std::array<heap_detail::four_words, zeroed_per_task / sizeof(heap_detail::four_words)>;
      reinterpret_cast<zeroed*>(shared.task_slots)[index] = {};
  }
}

// Each lane does a task, if there is one. Posting releases and taking acquires, and counting them as done releases.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline bool do_tasks(state& shared) noexcept
{
  const lane_group group{&shared};
  const auto work = atomically(shared.work);
  long long found = 0;
  if (group.leads() && work.load(memory_order_relaxed) >= task_kinds)
  {
    found = work.fetch_sub(task_kinds * static_cast<long long>(group.size()), memory_order_acquire);
  }
  found = group.from_leader(found);
  group.order_memory();
  const long long index = found / task_kinds - 1 - group.rank();
  const unsigned taken  = group.count_where(index >= 0);
  if (index >= 0)
  {
    call_apart<run_task>(shared, static_cast<task>(found % task_kinds),
                         shared.task_first + static_cast<std::uint64_t>(index));
  }
  group.order_memory();
  if (group.leads() && taken != 0)
  {
    atomically(shared.tasks_done).fetch_add(taken, memory_order_release);
  }
  return taken != 0;
}

// What a thread does while it waits for a collection. The leader's waits for the host have a deadline of their own.
class helper
{
public:
  CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE void work_or_nap(state& shared, unsigned doublings) noexcept
  {
    const auto heartbeat = [&]() -> std::uint64_t {
      return atomically(shared.is_asking_host).load(memory_order_relaxed) != 0
               ? static_cast<std::uint64_t>(nanoseconds_now())
               : atomically(shared.tasks_done).load(memory_order_relaxed);
    };
    if (do_tasks(shared))
    {
      pause_ = {};
    }
    else if (wait_.has_run_out(heartbeat))
    {
      ::cccl_async::stop("cccl-async: a garbage collection has made no progress for %d s\n", seconds);
    }
    else
    {
      pause_.pause(doublings);
    }
  }

private:
  static constexpr int seconds = 30;

  patience wait_{seconds * std::int64_t{1'000'000'000}};
  backoff pause_;
};

_CCCL_HOST_DEVICE inline void count_hands(state& shared, int each) noexcept
{
  if (const lane_group group{&shared.hands}; group.leads())
  {
    atomically(shared.hands).fetch_add(each * static_cast<int>(group.size()), memory_order_relaxed);
  }
}

// Works on a collection that another thread leads, until `is_over()`.
template <class IsOver>
_CCCL_HOST_DEVICE void help_until(state& shared, IsOver is_over) noexcept
{
  count_hands(shared, 1);
  for (helper own; !is_over();)
  {
    own.work_or_nap(shared, 8);
  }
  count_hands(shared, -1);
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
