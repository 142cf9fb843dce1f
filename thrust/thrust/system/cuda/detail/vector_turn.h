// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Surrounds a member of a device_vector that has a stream_allocator.
//
// The vector allocates, constructs and frees on the allocator's stream, but copies on the default stream. Where CUDA
// does not order those two, the host does: it waits for both before the member, and for the allocator's after it. The
// member is then complete on return, as with any other allocator.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/refuse_wait.h>

#include <cuda/__cccl_async/stream_state.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

class CCCL_ASYNC_DETAIL_ABI_TAG vector_turn
{
public:
  // Throws only if the member `copies`, which no graph would record.
  vector_turn(cudaStream_t stream, bool work, bool copies)
  {
    if (!work)
    {
      return;
    }
    cudaStream_t default_stream = ::cccl_async::explicit_handle(nullptr);
    if (copies)
    {
      for (cudaStream_t used : {stream, default_stream})
      {
        cuda_cub::refuse_wait_under_capture(used, "a device_vector copies on the default stream",
                                            "thrust::cuda::stream_vector");
      }
    }
    if (can_wait_for(stream) && !is_ordered_with(stream, default_stream))
    {
      unordered_ = stream;
      wait_for(default_stream);
      wait_for(stream);
    }
  }

  ~vector_turn()
  {
    if (unordered_ != nullptr)
    {
      wait_for(unordered_);
    }
  }

  vector_turn(const vector_turn&)            = delete;
  vector_turn& operator=(const vector_turn&) = delete;

private:
  static bool can_wait_for(cudaStream_t stream) noexcept
  {
    return ::cccl_async::obstacle_to_waiting(stream) == cudaSuccess;
  }

  static bool is_ordered_with(cudaStream_t stream, cudaStream_t default_stream) noexcept
  {
    unsigned flags = 0;
    return stream == cudaStreamLegacy || stream == default_stream
           || (default_stream == cudaStreamLegacy && ::cccl_async::runtime::stream_flags(stream, flags) == cudaSuccess
               && (flags & cudaStreamNonBlocking) == 0);
  }

  // It fails only if the device has, which the next launch or copy reports.
  static void wait_for(cudaStream_t stream) noexcept
  {
    if (can_wait_for(stream))
    {
      ::cccl_async::runtime::wait_for_stream(stream);
    }
  }

  ::cccl_async::relaxed_capture_scope relaxed_; // The base waits for the default stream even after copying nothing.
  cudaStream_t unordered_ = nullptr;
};

} // namespace cuda_cub
THRUST_NAMESPACE_END
