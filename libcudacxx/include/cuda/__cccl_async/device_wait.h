// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Waits for a device, or for a copy, without disturbing anyone's graph capture.

#pragma once

#include <cuda/__cccl_async/runtime.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Waits for all work in a context. cudaDeviceSynchronize would invalidate any thread's capture; the wait inside
// cudaFree does not.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline bool wait_for_context(runtime::context context) noexcept
{
  const relaxed_capture_scope relaxed;
  const context_scope scope{context};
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

// Waits for the primary context, and for green ones, which are parts of it. Those from cuCtxCreate are not covered.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline bool wait_for_device(int device) noexcept
{
  runtime::context primary = nullptr;
  return runtime::primary_context(device, primary) == cudaSuccess && (primary == nullptr || wait_for_context(primary));
}

// For a stream that is not capturing.
[[nodiscard]] inline cudaError_t copy_and_wait(void* to, const void* from, std::size_t bytes,
                                               cudaStream_t stream) noexcept
{
  const relaxed_capture_scope relaxed;
  const cudaError_t status = runtime::copy_async(to, from, bytes, stream);
  return status == cudaSuccess ? runtime::wait_for_stream(stream) : status;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
