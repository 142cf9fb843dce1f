// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The event that marks a cached block's last use. A destroyed stream cannot be asked, and its work may still run.

#pragma once

#include <cuda/__stream_pool/context_fate.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline bool create_fence(block& freed) noexcept
{
  const context_scope scope{freed.context};
  cudaEvent_t fence = nullptr;
  if (scope.status() != cudaSuccess || runtime::create_event(fence) != cudaSuccess)
  {
    return false;
  }
  freed.fence = fence;
  return true;
}

// Puts the block's fence after the work on `stream`, which is in the block's context.
[[nodiscard]] inline bool place_fence(block& freed, cudaStream_t stream) noexcept
{
  return (freed.fence != nullptr || create_fence(freed)) && runtime::record_event(freed.fence, stream) == cudaSuccess;
}

// Does not wait. The block's context must not have been reset.
[[nodiscard]] inline bool fence_has_passed(const block& idle) noexcept
{
  return idle.fence != nullptr && runtime::query_event(idle.fence) == cudaSuccess;
}

CCCL_ASYNC_DETAIL_SLOW_PATH inline void remove_fence(block& record) noexcept
{
  if (record.fence != nullptr && fate_of(record) == context_fate::alive)
  {
    runtime::destroy_event(record.fence);
  }
  record.fence = nullptr;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
