// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Moves data between a stream and the host, and orders one stream after another. Failures throw thrust::system_error.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/refuse_wait.h>
#include <thrust/system/cuda/error.h>
#include <thrust/system/system_error.h>

#include <cuda/__cccl_async/device_wait.h>
#include <cuda/__cccl_async/stream_state.h>

#include <cstddef>
#include <vector>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::stream_transfer
{

inline void throw_on_failure(cudaError_t status, const char* what)
{
  if (status != cudaSuccess)
  {
    throw thrust::system_error(status, thrust::cuda_category(), what);
  }
}

// A graph would keep the host's address, and the wait would invalidate it.
inline void refuse_capture(cudaStream_t stream)
{
  cuda_cub::refuse_wait_under_capture(stream, "a copy between a stream_vector and the host must wait",
                                      "cudaMemcpyAsync or thrust::copy with pinned memory");
}

inline void copy_and_wait(void* to, const void* from, ::std::size_t bytes, cudaStream_t stream)
{
  if (bytes == 0)
  {
    return;
  }
  stream_transfer::refuse_capture(stream);
  stream_transfer::throw_on_failure(::cccl_async::copy_and_wait(to, from, bytes, stream),
                                    "cannot copy between a stream_vector and the host");
}

// The bytes of device objects on the host, after the stream's work. They are fit to be copied from, and no more.
template <class T>
class host_image
{
public:
  host_image(const T* device, ::std::size_t count, cudaStream_t stream)
      : slots_(count)
  {
    stream_transfer::copy_and_wait(slots_.data(), device, count * sizeof(T), stream);
  }

  [[nodiscard]] const T* begin() const noexcept
  {
    return reinterpret_cast<const T*>(slots_.data());
  }

  [[nodiscard]] const T* end() const noexcept
  {
    return begin() + slots_.size();
  }

private:
  struct slot
  {
    alignas(T) unsigned char bytes[sizeof(T)]; // NOLINT(modernize-avoid-c-arrays)
  };

  ::std::vector<slot> slots_;
};

[[nodiscard]] CCCL_ASYNC_DETAIL_ABI_TAG inline ::cccl_async::stream_location locate(cudaStream_t stream)
{
  const ::cccl_async::stream_location location = ::cccl_async::locate_stream(::cccl_async::inspect_stream(stream));
  stream_transfer::throw_on_failure(location.status, "cannot use a stream_vector's stream");
  return location;
}

// A capture can spread to a stream that has none, but cannot depend on work from outside it.
[[nodiscard]] inline bool can_follow(cudaStream_t earlier, cudaStream_t later) noexcept
{
  const bool spreads = ::cccl_async::is_capturing(earlier);
  if (::cccl_async::is_capturing(later))
  {
    unsigned long long earlier_capture = 0;
    unsigned long long later_capture   = 0;
    return spreads && ::cccl_async::runtime::capture_id(earlier, earlier_capture) == cudaSuccess
           && ::cccl_async::runtime::capture_id(later, later_capture) == cudaSuccess
           && earlier_capture == later_capture;
  }
  return later != cudaStreamLegacy || (!spreads && ::cccl_async::obstacle_to_waiting(later) == cudaSuccess);
}

// Makes `later`'s next work follow all that is now on `earlier`. The host does not wait.
CCCL_ASYNC_DETAIL_ABI_TAG inline void order(cudaStream_t earlier, cudaStream_t later)
{
  if (earlier == later)
  {
    return;
  }
  stream_transfer::throw_on_failure(
    stream_transfer::can_follow(earlier, later) ? cudaSuccess : cudaErrorStreamCaptureIsolation,
    "a graph cannot capture the order between a stream_vector's stream and one outside the capture; "
    "call set_stream before the capture begins");
  namespace runtime  = ::cccl_async::runtime;
  cudaEvent_t event  = nullptr;
  cudaError_t status = ::cccl_async::create_event_in(stream_transfer::locate(earlier).context, event);
  if (status == cudaSuccess)
  {
    status = runtime::record_event(event, earlier);
    status = status == cudaSuccess ? runtime::wait_for_event(later, event) : status;
    runtime::destroy_event(event);
  }
  stream_transfer::throw_on_failure(status, "cannot order one stream after another");
}

} // namespace cuda_cub::stream_transfer
THRUST_NAMESPACE_END
