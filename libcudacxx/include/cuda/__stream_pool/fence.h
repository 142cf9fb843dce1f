// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The event that marks a cached block's last use. A destroyed stream cannot be asked, and its work may still run.

#pragma once

#include <cuda/__stream_pool/block.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Puts the block's fence after the work on `stream`, which is in the block's context.
[[nodiscard]] inline bool place_fence(block& freed, cudaStream_t stream) noexcept
{
  return (freed.fence != nullptr || create_event_in(freed.home.context, freed.fence) == cudaSuccess)
         && runtime::record_event(freed.fence, stream) == cudaSuccess;
}

// Does not wait.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline bool fence_has_passed(const block& idle) noexcept
{
  return idle.fence != nullptr && idle.home.fate() == context_fate::alive
         && runtime::query_event(idle.fence) == cudaSuccess;
}

CCCL_ASYNC_DETAIL_SLOW_PATH inline void remove_fence(block& record) noexcept
{
  if (record.fence != nullptr && record.home.fate() == context_fate::alive)
  {
    runtime::destroy_event(record.fence);
  }
  record.fence = nullptr;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
