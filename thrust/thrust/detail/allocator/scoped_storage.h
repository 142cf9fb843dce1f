// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What the base's temporary_allocator asks first. The CUDA policies that follow the scope have overloads of their own.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/detail/execution_policy.h>

#include <cuda/__cccl_async/config.h>
#include <cuda/std/cstddef>

THRUST_NAMESPACE_BEGIN
namespace detail
{

template <class T, class System>
_CCCL_HOST_DEVICE T* take_scoped_storage(thrust::execution_policy<System>& /*system*/, ::cuda::std::size_t /*count*/)
{
  return nullptr;
}

template <class System>
_CCCL_HOST_DEVICE bool return_scoped_storage(thrust::execution_policy<System>& /*system*/,
                                             const void* /*storage*/) noexcept
{
  return false;
}

} // namespace detail
THRUST_NAMESPACE_END
