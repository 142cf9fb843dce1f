// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Opens each call that returns a value, so that under our policies its wait invalidates no capture.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/is_planned.h>
#include <thrust/system/cuda/detail/our_policies.h>
#include <thrust/system/cuda/detail/refuse_wait.h>
#include <thrust/system/cuda/detail/util.h>

#include <cuda/__cccl_async/capture_shield.h>

#include <nv/target>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// Throws if the policy's own stream is capturing. While the result lives, the captures of other streams are safe.
template <class Derived>
[[nodiscard]] _CCCL_HOST_DEVICE auto
permit_wait([[maybe_unused]] execution_policy<Derived>& policy, [[maybe_unused]] const char* algorithm,
            [[maybe_unused]] const char* instead, [[maybe_unused]] bool will_wait = true)
{
  if constexpr (is_planned<Derived>)
  {
    NV_IF_TARGET(NV_IS_HOST,
                 (if (will_wait) { thrust::detail::derived_cast(policy).get_allocator().permit_wait(algorithm); }))
    return ::cccl_async::no_shield{};
  }
  else if constexpr (is_our_policy<Derived>)
  {
    NV_IF_TARGET(NV_IS_HOST, (if (will_wait) {
                   cuda_cub::refuse_wait_under_capture(cuda_cub::stream(policy),
                                                       "a Thrust call that returns a value must wait for it", instead);
                 }))
    return ::cccl_async::capture_shield{will_wait};
  }
  else
  {
    return ::cccl_async::no_shield{};
  }
}

} // namespace cuda_cub
THRUST_NAMESPACE_END
