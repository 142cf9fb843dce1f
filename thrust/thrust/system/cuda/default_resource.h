// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// thrust::cuda::set_default_resource: moves plain par_nosync and stream_allocator to a resource of the user's.

#pragma once

#include <thrust/detail/config.h>

#include <cuda/__cccl_async/message.h>
#include <cuda/__stream_pool/held_resource.h>
#include <cuda/__stream_pool/resource_table.h>

#include <memory>
#include <stdexcept>
#include <utility>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

inline void replace_default_resource(int device, ::std::shared_ptr<::cccl_async::erased_resource> resource)
{
  int supports_pools = 0;
  if (device < 0 || device >= ::cccl_async::max_devices
      || ::cccl_async::runtime::supports_pools(device, supports_pools) == cudaErrorInvalidDevice)
  {
    throw ::std::invalid_argument(
      ::cccl_async::formatted("cannot set the default resource of device %d: there is no such device", device).data());
  }
  ::cccl_async::resource_table::set(device, ::std::move(resource));
}

// Takes a stream-ordered resource or allocator, or a pointer to one. It is copied or moved if it can be, and otherwise
// referred to. Blocks that are already out go back to where they came from.
template <class Resource>
CCCL_ASYNC_DETAIL_ABI_TAG void set_default_resource(int device, Resource&& resource)
{
  using offered = ::cccl_async::protocol_of<Resource>;
  static_assert(offered::is_stream_ordered || offered::is_incomplete, "A default resource must be stream-ordered.");
  cuda_cub::replace_default_resource(device,
                                     ::cccl_async::hold(::std::forward<Resource>(resource), "set_default_resource"));
}

// Gives the device its default pool back.
CCCL_ASYNC_DETAIL_ABI_TAG inline void reset_default_resource(int device)
{
  cuda_cub::replace_default_resource(device, nullptr);
}

} // namespace cuda_cub

namespace cuda
{
using cuda_cub::reset_default_resource;
using cuda_cub::set_default_resource;
} // namespace cuda
THRUST_NAMESPACE_END
