// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Makes a call that must wait fail in plain words where its wait would invalidate a capture.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/error.h>
#include <thrust/system/system_error.h>

#include <cuda/__cccl_async/message.h>
#include <cuda/__cccl_async/stream_state.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

template <class = void>
[[noreturn]] CCCL_ASYNC_DETAIL_SLOW_PATH void throw_wait_refusal(cudaError_t obstacle, const char* why,
                                                                 const char* instead)
{
  const auto text =
    obstacle == cudaErrorStreamCaptureImplicit
      ? ::cccl_async::formatted("%s, and the legacy stream cannot be used while a blocking stream is captured; use "
                                "another stream, or capture one that is non-blocking",
                                why)
      : ::cccl_async::formatted("%s, so a graph cannot capture it; make the call outside the capture%s%s", why,
                                *instead != '\0' ? ", or use " : "", instead);
  throw thrust::system_error(obstacle, thrust::cuda_category(), text.data());
}

// `why` says what waits. `instead`, unless it is empty, names what a graph can hold.
template <class = void>
CCCL_ASYNC_DETAIL_ABI_TAG void refuse_wait_under_capture(cudaStream_t stream, const char* why, const char* instead)
{
  if (const cudaError_t obstacle = ::cccl_async::obstacle_to_waiting(stream); obstacle != cudaSuccess)
  {
    cuda_cub::throw_wait_refusal(obstacle, why, instead);
  }
}

} // namespace cuda_cub
THRUST_NAMESPACE_END
