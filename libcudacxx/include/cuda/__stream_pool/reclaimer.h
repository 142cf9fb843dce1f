// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Gets blocks that are off the books back to the driver, without ever freeing one that work may still use.

#pragma once

#include <cuda/__cccl_async/device_wait.h>
#include <cuda/__stream_pool/device_memory.h>
#include <cuda/__stream_pool/fence.h>
#include <cuda/__stream_pool/ledger.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Thread-safe. Callers hold a relaxed_capture_scope.
class reclaimer
{
public:
  reclaimer(ledger& books, device_memory& memory) noexcept
      : ledger_(&books)
      , memory_(&memory)
  {}

  CCCL_ASYNC_DETAIL_WRAPPER void release_in_order(block& freed, const stream_state& stream) const noexcept
  {
    settle(freed, memory_->free_in_order(freed, stream));
  }

  // For blocks that no work uses any more, or that are from cudaMalloc.
  CCCL_ASYNC_DETAIL_SLOW_PATH void release_now(block& unused) const noexcept
  {
    settle(unused, memory_->free_now(unused));
  }

  // A block from before the capture: the graph cannot free it, but may use it in every launch.
  CCCL_ASYNC_DETAIL_WRAPPER void leave_to_graph(block& freed, cudaStream_t stream) const noexcept
  {
    const auto let_go = [](void* record) {
      static_cast<block*>(record)->held_by_graph.store(false, std::memory_order_release);
    };
    const slow_path marked{memory_->log, "block left to a graph", freed.footprint};
    remove_fence(freed);
    freed.held_by_graph.store(true, std::memory_order_relaxed);
    runtime::notify_after_graph(stream, let_go, &freed); // If this fails, the block is held for good.
    ledger_->park(freed);
  }

  // Releases the cached blocks that need no wait, and leaves the others where they are.
  CCCL_ASYNC_DETAIL_WRAPPER void release_without_waiting() const noexcept
  {
    const auto needs_no_wait = [](const block& idle, bool /*same_stream*/) {
      return idle.source == origin::driver_pool && fence_has_passed(idle);
    };
    block_list finished = ledger_->take_idle(needs_no_wait, false);
    while (block* const record = finished.pop())
    {
      release_now(*record);
    }
  }

  // Releases the idle blocks that are known to be unused or whose free waits, and returns the rest.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH block_list release_finished() const noexcept
  {
    block_list busy;
    block_list idle = ledger_->take_idle(stream_cache::always, true);
    while (block* const record = idle.pop())
    {
      if (record->source == origin::cuda_malloc || record->home.fate() == context_fate::reset
          || fence_has_passed(*record))
      {
        release_now(*record);
      }
      else
      {
        busy.push(*record);
      }
    }
    return busy;
  }

  // The wait also completes the frees that are queued on other streams.
  CCCL_ASYNC_DETAIL_SLOW_PATH void release_after_device(block_list blocks) const noexcept
  {
    const slow_path marked{memory_->log, "wait for the device"};
    const bool drained = wait_for_device(memory_->device());
    while (block* const record = blocks.pop())
    {
      settle(*record, drained && record->waitable ? memory_->free_now(*record) : cudaErrorNotReady);
    }
  }

  // Ends the record of a block that was freed, and parks one that could not be. A graph's memory is the graph's to
  // release.
  CCCL_ASYNC_DETAIL_SLOW_PATH void settle(block& record, cudaError_t free_status) const noexcept
  {
    remove_fence(record);
    if (free_status == cudaSuccess || record.source == origin::graph)
    {
      memory_->write_off(record);
      delete &record;
      return;
    }
    ++record.failed_frees;
    ledger_->park(record);
  }

private:
  ledger* ledger_;
  device_memory* memory_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
