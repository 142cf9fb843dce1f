// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Selects the layer that all host-side CUDA calls go through, and builds scope guards on it.

#pragma once

#include <cuda/__cccl_async/config.h>

// Tests name a header that defines the same functions without a GPU.
#ifdef CCCL_ASYNC_RUNTIME_HEADER
#  include CCCL_ASYNC_RUNTIME_HEADER
#else
#  include <cuda/__cccl_async/cuda_calls.h>
#endif

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Lets this thread allocate, free and wait while a graph is being captured, which otherwise invalidates the capture.
class relaxed_capture_scope
{
public:
  relaxed_capture_scope() noexcept
      : relaxed_capture_scope(true)
  {}

  explicit relaxed_capture_scope(bool wanted) noexcept
      : exchanged_(wanted && runtime::exchange_capture_mode(mode_) == cudaSuccess)
  {}

  ~relaxed_capture_scope()
  {
    if (exchanged_)
    {
      runtime::exchange_capture_mode(mode_);
    }
  }

  relaxed_capture_scope(const relaxed_capture_scope&)            = delete;
  relaxed_capture_scope& operator=(const relaxed_capture_scope&) = delete;

private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
  bool exchanged_;
};

// The same for the captures of other threads only. A capture of this thread's still fails on such a call, which may
// mean that work was left out of the graph.
class thread_local_capture_scope
{
public:
  thread_local_capture_scope() noexcept
      : exchanged_(runtime::exchange_capture_mode(mode_) == cudaSuccess)
  {
    if (mode_ == cudaStreamCaptureModeRelaxed)
    {
      restore(); // The thread has chosen to allow more.
    }
  }

  ~thread_local_capture_scope()
  {
    restore();
  }

  thread_local_capture_scope(const thread_local_capture_scope&)            = delete;
  thread_local_capture_scope& operator=(const thread_local_capture_scope&) = delete;

private:
  void restore() noexcept
  {
    if (exchanged_)
    {
      runtime::exchange_capture_mode(mode_);
    }
    exchanged_ = false;
  }

  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeThreadLocal;
  bool exchanged_;
};

// The device's primary context, or null if it is not running. Asking does not start it.
[[nodiscard]] inline runtime::context running_context(int device) noexcept
{
  runtime::context primary = nullptr;
  return runtime::primary_context(device, primary) == cudaSuccess ? primary : nullptr;
}

// Makes a context current. Unlike cudaSetDevice, it gives the caller back whichever context they had.
class context_scope
{
public:
  CCCL_ASYNC_DETAIL_SLOW_PATH explicit context_scope(runtime::context context) noexcept
      : status_(runtime::push_context(context))
  {}

  CCCL_ASYNC_DETAIL_SLOW_PATH ~context_scope()
  {
    if (status_ == cudaSuccess)
    {
      runtime::pop_context();
    }
  }

  context_scope(const context_scope&)            = delete;
  context_scope& operator=(const context_scope&) = delete;

  [[nodiscard]] cudaError_t status() const noexcept
  {
    return status_;
  }

private:
  cudaError_t status_;
};

// An event can be recorded only on streams of its own context. On failure `event` is unchanged.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline cudaError_t create_event_in(runtime::context context,
                                                                             cudaEvent_t& event) noexcept
{
  const context_scope scope{context};
  cudaEvent_t created      = nullptr;
  const cudaError_t status = scope.status() == cudaSuccess ? runtime::create_event(created) : scope.status();
  event                    = status == cudaSuccess ? created : event;
  return status;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
