// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Waits for a device without disturbing anyone's graph capture.

#pragma once

#include <cuda/__cccl_async/runtime.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Waits for all work in the primary context, and in green ones. cudaDeviceSynchronize would invalidate any thread's
// capture; the wait inside cudaFree does not.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline bool wait_for_device(int device) noexcept
{
  runtime::context primary = nullptr;
  if (runtime::primary_context(device, primary) != cudaSuccess)
  {
    return false;
  }
  if (primary == nullptr)
  {
    return true;
  }
  const relaxed_capture_scope relaxed;
  const context_scope scope{primary};
  if (scope.status() != cudaSuccess)
  {
    return false;
  }
  void* token = nullptr;
  if (runtime::allocate_sync(token, 1) == cudaSuccess)
  {
    return runtime::free_sync(token) == cudaSuccess;
  }
  // The device may have no byte to spare, which is when the wait matters most.
  return runtime::allocate_pinned(token, 1) == cudaSuccess && runtime::free_pinned(token) == cudaSuccess;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
