// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Reads `v[i]` with one copy and one wait, while the scope is `all`. The base waits twice, and for a pair or a tuple
// also allocates and launches.

#pragma once

#include <thrust/detail/config.h>

#if THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA && (defined(__CUDACC__) || defined(_NVHPC_CUDA))
#  include <thrust/device_ptr.h>
#  include <thrust/system/cuda/detail/result_slot.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// The base finds it by its arguments, and it matches the system better than the base's own.
template <class T, class Value = ::std::remove_cv_t<T>,
          ::std::enable_if_t<result_slot<tag, Value>::is_possible, int> = 0>
CCCL_ASYNC_DETAIL_ABI_TAG _CCCL_HOST_DEVICE Value get_value(tag& system, thrust::device_ptr<T> element)
{
  execution_policy<tag>& policy = system;
  NV_IF_TARGET(NV_IS_HOST, ({
                 result_slot<tag, Value> slot(policy, cuda_cub::stream(policy), element.get(), by_copy{});
                 if (slot.is_used())
                 {
                   cuda_cub::throw_on_error(slot.wait(), "cannot read an element of device memory");
                   return slot.read();
                 }
               }))
  return cuda_cub::get_value(policy, element);
}

} // namespace cuda_cub
THRUST_NAMESPACE_END
#endif
