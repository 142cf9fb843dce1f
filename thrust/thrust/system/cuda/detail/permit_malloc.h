// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Opens the base's calls to cudaMalloc and cudaFree, which would invalidate captures.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/our_policies.h>
#include <thrust/system/cuda/detail/refuse_wait.h>

#include <cuda/__cccl_async/capture_shield.h>

#include <nv/target>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// Under our policies only thrust::malloc comes here, and its memory lasts until the user frees it. Others come for
// temporary storage, which is gone before a graph runs, so a capture of this thread's must still fail.
template <class Derived>
[[nodiscard]] _CCCL_HOST_DEVICE auto permit_malloc(execution_policy<Derived>& /*policy*/)
{
  if constexpr (is_our_policy<Derived>)
  {
    return ::cccl_async::capture_shield{};
  }
  else
  {
    return ::cccl_async::other_threads_shield{};
  }
}

template <class Derived>
[[nodiscard]] _CCCL_HOST_DEVICE auto permit_free(execution_policy<Derived>& policy)
{
  if constexpr (is_our_policy<Derived>)
  {
    NV_IF_TARGET(NV_IS_HOST, (if (::cccl_async::is_capturing(stream(policy))) {
                   cuda_cub::throw_wait_refusal(cudaErrorStreamCaptureUnsupported, "thrust::free waits for the device",
                                                "thrust::cuda::stream_vector");
                 }))
  }
  return cuda_cub::permit_malloc(policy);
}

} // namespace cuda_cub
THRUST_NAMESPACE_END
