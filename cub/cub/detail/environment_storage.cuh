// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Makes the pool the default storage of CUB's overloads that take an environment.
//
// These outrank the base's templates for its default resource alone, which allocates from the application's pool.

#pragma once

#include <cub/config.cuh>

#include <cuda/__cccl_async/config.h>

#if CCCL_ASYNC_DETAIL_HAS_STREAM_DIRECTORY && CCCL_ASYNC_DETAIL_HAS_HOST_LIBRARY
#  include <cub/detail/call_storage.cuh>

#  include <cuda/__stream/stream_ref.h>

#  include <nv/target>

CUB_NAMESPACE_BEGIN
namespace detail
{

struct device_memory_resource;

namespace temporary_storage
{

// Templates, so that only files that use them compile the pool. Device code keeps the base's.
template <class Storage = ::cccl_async::default_storage, class Resource = device_memory_resource>
CUB_RUNTIME_FUNCTION CCCL_ASYNC_DETAIL_ABI_TAG cudaError_t allocate(::cuda::stream_ref stream, void*& address,
                                                                    size_t bytes,
                                                                    [[maybe_unused]] device_memory_resource& stock)
{
  NV_IF_ELSE_TARGET(NV_IS_HOST, (return Storage::allocate(stream.get(), address, bytes);),
                    (address = static_cast<Resource&>(stock).allocate(stream, bytes); return cudaSuccess;))
}

template <class Storage = ::cccl_async::default_storage, class Resource = device_memory_resource>
CUB_RUNTIME_FUNCTION CCCL_ASYNC_DETAIL_ABI_TAG cudaError_t deallocate(::cuda::stream_ref stream, void* address,
                                                                      size_t bytes,
                                                                      [[maybe_unused]] device_memory_resource& stock)
{
  NV_IF_ELSE_TARGET(NV_IS_HOST, (return Storage::deallocate(stream.get(), address, bytes);),
                    (static_cast<Resource&>(stock).deallocate(stream, address, bytes); return cudaSuccess;))
}

} // namespace temporary_storage
} // namespace detail
CUB_NAMESPACE_END
#endif
