// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Temporary storage for calls that return only when their work is complete, while the scope is `all`.

#pragma once

#include <cuda/__stream_pool/default_pool.h>
#include <cuda/__stream_pool/scope.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Null if the caller is to use cudaMalloc. So a capture, a kernel's fault or a lack of memory gives the base's own
// error. Throws only what a resource or a handler of the user's throws.
[[nodiscard]] inline void* try_allocate_for_waiting_call(cudaStream_t handle, const request& asked)
{
  if (!process_scope::is_all())
  {
    return nullptr;
  }
  const thread_local_capture_scope shield;
  if (runtime::check_may_allocate() != cudaSuccess)
  {
    return nullptr;
  }
  const stream_state stream = inspect_stream(handle);
  return stream.eager() ? allocate_by_default(stream, asked).address : nullptr;
}

// False if the memory is from cudaMalloc after all.
[[nodiscard]] inline bool try_deallocate_for_waiting_call(cudaStream_t handle, void* address) noexcept
{
  if (!process_scope::may_have_been_all())
  {
    return false;
  }
  const stream_state stream = inspect_stream(handle);
  if (try_return_by_default(stream, address))
  {
    return true;
  }
  // After a reset, cudaMalloc may give out an address of which a pool still has a record.
  pool* const owner = default_pool_with(address, stream);
  if (owner == nullptr || owner->has_lost(address))
  {
    return false;
  }
  return_to(*owner, stream, address);
  // The driver applies the retention at the next wait, which such a caller has no reason to make.
  if (const relaxed_capture_scope relaxed; stream.eager() && owner->exceeds_retention())
  {
    runtime::wait_for_stream(stream.handle);
  }
  return true;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
