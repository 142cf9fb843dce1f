// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Remembers which stream a default-stream handle meant. Another thread or device reads the same handle as another.

#pragma once

#include <thrust/detail/config.h>

#include <cuda/__cccl_async/context_stamp.h>
#include <cuda/__cccl_async/device_wait.h>
#include <cuda/__cccl_async/stream_state.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

class CCCL_ASYNC_DETAIL_ABI_TAG stream_home
{
public:
  // For storage that no work uses.
  stream_home() = default;

  explicit stream_home(cudaStream_t stream) noexcept
  {
    if (stream != cudaStreamLegacy && stream != cudaStreamPerThread)
    {
      return;
    }
    if (const ::cccl_async::stream_state state = ::cccl_async::inspect_stream(stream); state.eager())
    {
      stream_   = state;
      location_ = ::cccl_async::locate_stream(state);
      context_  = ::cccl_async::context_stamp::of(location_.context);
    }
  }

  // Whether the handle means another stream to the caller. A capturing stream cannot be asked.
  [[nodiscard]] bool is_elsewhere() const noexcept
  {
    if (location_.device < 0)
    {
      return false;
    }
    const ::cccl_async::stream_state now = ::cccl_async::inspect_stream(stream_.handle);
    return now.eager() && now.id != stream_.id;
  }

  [[nodiscard]] const ::cccl_async::stream_location& location() const noexcept
  {
    return location_;
  }

  // The only way to follow a stream that the caller cannot name.
  [[nodiscard]] bool wait_for_device() const noexcept
  {
    return context_.fate() == ::cccl_async::context_fate::reset || ::cccl_async::wait_for_context(location_.context);
  }

private:
  ::cccl_async::stream_state stream_{};
  ::cccl_async::stream_location location_;
  ::cccl_async::context_stamp context_;
};

} // namespace cuda_cub
THRUST_NAMESPACE_END
