// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What an allocator must know of a stream before it may use it.

#pragma once

#include <cuda/__cccl_async/runtime.h>

#include <atomic>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Whether any translation unit was built with `--default-stream per-thread`. Relaxed: it is set by static
// initialisation, before that unit's code can run.
//
// Host state uses std::atomic throughout. libcu++'s atomics refuse architectures that stock Thrust compiles for, and
// these headers are part of every Thrust program.
CCCL_ASYNC_DETAIL_PROCESS_WIDE inline std::atomic<bool> per_thread_streams_in_use{false};

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
inline const bool per_thread_streams_announced =
  (per_thread_streams_in_use.store(true, std::memory_order_relaxed), true);
#endif

// Stream 0 is the legacy stream in some translation units and the per-thread stream in others, and the linker keeps
// one copy of each inline function for both, so the caller's meaning is lost. Where both kinds may exist, the
// per-thread stream is safe for either: it is ordered with the legacy stream, and no two threads share it.
inline cudaStream_t explicit_handle(cudaStream_t stream) noexcept
{
  if (stream != nullptr)
  {
    return stream;
  }
  return per_thread_streams_in_use.load(std::memory_order_relaxed) ? cudaStreamPerThread : cudaStreamLegacy;
}

struct stream_state
{
  cudaStream_t handle;
  unsigned long long id; // Unique in the process, which handles are not. Known only if the stream is eager.
  bool capturing;
  cudaError_t status;

  // Whether work on the stream runs now, rather than in a graph or not at all.
  [[nodiscard]] bool eager() const noexcept
  {
    return status == cudaSuccess && !capturing;
  }
};

[[nodiscard]] inline stream_state inspect_stream(cudaStream_t stream) noexcept
{
  stream_state state{explicit_handle(stream), 0, false, cudaSuccess};
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;

  state.status    = runtime::capture_status(state.handle, capture);
  state.capturing = state.status == cudaSuccess && capture != cudaStreamCaptureStatusNone;
  if (state.eager())
  {
    state.status = runtime::stream_id(state.handle, state.id);
  }
  return state;
}

// Where a stream's work runs.
struct stream_location
{
  runtime::context context = nullptr;
  int device               = -1;
  cudaError_t status       = cudaSuccess;
};

[[nodiscard]] inline stream_location locate_stream(const stream_state& stream) noexcept
{
  stream_location location;
  location.status = stream.status;
  if (location.status == cudaSuccess)
  {
    location.status = runtime::stream_context(stream.handle, location.context);
  }
  if (location.status == cudaSuccess)
  {
    const context_scope scope{location.context};
    location.status = scope.status() == cudaSuccess ? runtime::current_device(location.device) : scope.status();
  }
  return location;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
