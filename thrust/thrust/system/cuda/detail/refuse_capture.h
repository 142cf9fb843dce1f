// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Makes a call that returns a value fail under capture in plain words, before it can invalidate the capture.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/our_policies.h>
#include <thrust/system/cuda/detail/util.h>

#include <cuda/__cccl_async/message.h>
#include <cuda/__cccl_async/stream_state.h>

#include <nv/target>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

template <class = void>
[[noreturn]] CCCL_ASYNC_DETAIL_SLOW_PATH void throw_capture_refusal(const char* instead)
{
  const auto advice = *instead == '\0' ? ::cccl_async::message{}
                                       : ::cccl_async::formatted(", or leave the result on the device with "
                                                                 "cub::with_temp_storage and cub::%s",
                                                                 instead);
  throw thrust::system_error(
    cudaErrorStreamCaptureUnsupported, thrust::cuda_category(),
    ::cccl_async::formatted("a Thrust call that returns a value must wait for it, so a graph cannot capture it; make "
                            "the call outside the capture%s",
                            advice.data())
      .data());
}

// `instead` names an algorithm of CUB's, which leaves its result on the device, or is empty.
template <class Derived>
_CCCL_HOST_DEVICE void refuse_capture([[maybe_unused]] execution_policy<Derived>& policy,
                                      [[maybe_unused]] const char* instead)
{
  if constexpr (is_our_policy<Derived>)
  {
    NV_IF_TARGET(NV_IS_HOST, (if (::cccl_async::is_capturing(cuda_cub::stream(policy))) {
                   cuda_cub::throw_capture_refusal(instead);
                 }))
  }
}

} // namespace cuda_cub
THRUST_NAMESPACE_END
