// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// thrust::cuda::set_default_resource: moves plain par_nosync and stream_allocator to a resource of the user's.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/detail/stream_order/objects.h>

#include <cuda/__cccl_async/message.h>
#include <cuda/__stream_pool/resource_table.h>

#include <memory>
#include <stdexcept>
#include <type_traits>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

template <class Source>
class CCCL_ASYNC_DETAIL_ABI_TAG held_resource final : public ::cccl_async::erased_resource
{
  using offered = thrust::detail::stream_order::protocol<::std::remove_pointer_t<Source>>;
  static_assert(offered::is_stream_ordered || offered::is_incomplete, "A default resource must be stream-ordered.");

public:
  explicit held_resource(Source source)
      : source_(::std::move(source))
  {
    thrust::detail::stream_order::require_whole_pair<::std::remove_pointer_t<Source>>();
    if constexpr (::std::is_pointer_v<Source>)
    {
      if (source_ == nullptr)
      {
        throw ::std::invalid_argument("set_default_resource: the resource is a null pointer");
      }
    }
  }

  [[nodiscard]] void* allocate(cudaStream_t stream, ::std::size_t bytes, ::std::size_t alignment) override
  {
    namespace stream_order = thrust::detail::stream_order;
    return stream_order::allocate_bytes(stream_order::dereferenced(source_), bytes, alignment, stream);
  }

  void deallocate(cudaStream_t stream, void* address, ::std::size_t bytes, ::std::size_t alignment) noexcept override
  {
    thrust::detail::stream_order::deallocate_bytes(thrust::detail::stream_order::dereferenced(source_), address, bytes,
                                                   alignment, stream);
  }

private:
  Source source_;
};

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
  using source = ::std::decay_t<Resource>;
  if constexpr (::std::is_constructible_v<source, Resource>)
  {
    cuda_cub::replace_default_resource(device,
                                       ::std::make_shared<held_resource<source>>(::std::forward<Resource>(resource)));
  }
  else
  {
    static_assert(::std::is_lvalue_reference_v<Resource>, "A temporary that cannot be moved would dangle.");
    cuda_cub::set_default_resource(device, ::std::addressof(resource));
  }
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
