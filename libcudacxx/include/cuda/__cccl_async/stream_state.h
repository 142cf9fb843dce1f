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
#  define CCCL_ASYNC_DETAIL_PER_THREAD_UNIT true
inline const bool per_thread_streams_announced =
  (per_thread_streams_in_use.store(true, std::memory_order_relaxed), true);
#else
#  define CCCL_ASYNC_DETAIL_PER_THREAD_UNIT false
#endif

// Stream 0 is the legacy stream in some translation units and the per-thread stream in others.
inline cudaStream_t explicit_handle(cudaStream_t stream, bool per_thread) noexcept
{
  if (stream != nullptr)
  {
    return stream;
  }
  return per_thread ? cudaStreamPerThread : cudaStreamLegacy;
}

// For memory that is used only on `stream`, by code that the linker shares between both kinds of unit, so that the
// caller's meaning of stream 0 is lost. Either stream is ordered with the other. Where both may be meant, the
// per-thread stream is the one that can be captured, and does not serialise threads.
inline cudaStream_t explicit_handle(cudaStream_t stream) noexcept
{
  return explicit_handle(stream, per_thread_streams_in_use.load(std::memory_order_relaxed));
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

  // Whether a free must queue something. Callers of the legacy stream may count on a free to order all blocking
  // streams, and code from a per-thread unit may have run their work on one.
  [[nodiscard]] bool free_is_barrier() const noexcept
  {
    return handle == cudaStreamLegacy && !is_for_scratch();
  }

  // The same stream under an id of its own, so that no other request gets a `zeroed_scratch` from its bins. Only
  // kernels that were launched with this very handle use such a block.
  [[nodiscard]] stream_state for_scratch() const noexcept
  {
    return {handle, id | scratch_bit, capturing, status};
  }

  [[nodiscard]] bool is_for_scratch() const noexcept
  {
    return (id & scratch_bit) != 0;
  }

  static constexpr unsigned long long scratch_bit = 1ULL << 55U; // The highest that a bin's key keeps.
};

[[nodiscard]] inline stream_state inspect_stream(cudaStream_t stream) noexcept
{
  stream_state state{explicit_handle(stream), 0, false, cudaSuccess};
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;

  state.status    = runtime::capture_status(state.handle, capture);
  state.capturing = state.status == cudaSuccess && capture != cudaStreamCaptureStatusNone;
  if (CCCL_ASYNC_DETAIL_MOSTLY(state.eager()))
  {
    state.status = runtime::stream_id(state.handle, state.id);
  }
  return state;
}

// False too if the stream cannot be asked.
[[nodiscard]] inline bool is_capturing(cudaStream_t stream) noexcept
{
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  return runtime::capture_status(explicit_handle(stream), capture) == cudaSuccess
         && capture != cudaStreamCaptureStatusNone;
}

// The error with which a wait for the stream would invalidate a capture: its own, or for the legacy stream that of any
// blocking stream. Success otherwise, also if the stream cannot be asked: the wait will say why.
[[nodiscard]] inline cudaError_t obstacle_to_waiting(cudaStream_t stream) noexcept
{
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  const cudaError_t status        = runtime::capture_status(explicit_handle(stream), capture);
  if (status == cudaSuccess && capture != cudaStreamCaptureStatusNone)
  {
    return cudaErrorStreamCaptureUnsupported;
  }
  return status == cudaErrorStreamCaptureImplicit ? status : cudaSuccess;
}

// Where a stream's work runs.
struct stream_location
{
  runtime::context context = nullptr;
  int device               = -1;
  cudaError_t status       = cudaSuccess;
};

[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline stream_location locate_stream(const stream_state& stream) noexcept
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
