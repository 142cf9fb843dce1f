// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Avoids a hang in the driver when a thread exits.

#pragma once

#include <cuda/__cccl_async/stream_state.h>
#include <cuda/__stream_pool/per_device.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Their ids plus one, placed by the low bits. Guarded by creation_mutex.
CCCL_ASYNC_DETAIL_PROCESS_WIDE inline std::array<unsigned long long, 64> contexts_with_callback_thread{};

// A thread's exit destroys its per-thread stream. If that stream has used a memory pool and still has work, the driver
// leaves the clean-up to its callback thread. It cannot start that from an exiting thread, and retries for ever (seen
// in driver 580), so it is started beforehand. Only once for each context: under compute-sanitizer, making a stream
// can deadlock with that clean-up.
CCCL_ASYNC_DETAIL_SLOW_PATH inline void prepare_for_thread_exit(const stream_state& stream) noexcept
{
  static thread_local unsigned long long prepared_context = ~0ULL;

  runtime::context context = nullptr;
  unsigned long long id    = 0;
  if (stream.handle != cudaStreamPerThread || !stream.eager()
      || runtime::stream_context(stream.handle, context) != cudaSuccess
      || runtime::context_id(context, id) != cudaSuccess || id == prepared_context)
  {
    return;
  }
  const relaxed_capture_scope relaxed;
  const std::scoped_lock lock{creation_mutex()};
  unsigned long long& known = contexts_with_callback_thread[id % contexts_with_callback_thread.size()];
  if (known == id + 1 || runtime::start_callback_thread() == cudaSuccess)
  {
    known            = id + 1;
    prepared_context = id;
  }
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
