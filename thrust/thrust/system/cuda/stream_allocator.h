// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// thrust::cuda::stream_allocator: device memory in stream order, behind the allocator interface.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/detail/stream_order/objects.h>
#include <thrust/device_ptr.h>
#include <thrust/device_reference.h>
#include <thrust/system/cuda/detail/attached_buffer.h>
#include <thrust/system/cuda/detail/pooled_buffer.h>
#include <thrust/system/cuda/detail/vector_turn.h>
#include <thrust/system/cuda/execution_policy.h>

#include <cuda/__cccl_async/capture_shield.h>
#include <cuda/__cccl_async/source_scope.h>

#include <stdexcept>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// What plain par_nosync uses on each stream's device, as one resource.
struct CCCL_ASYNC_DETAIL_ABI_TAG default_stream_pools
{
  using cccl_async_spares_captures = void;

  [[nodiscard]] static void* allocate(cudaStream_t stream, ::std::size_t bytes, ::std::size_t alignment)
  {
    return cuda_cub::allocate_pooled(::cccl_async::explicit_handle(stream, CCCL_ASYNC_DETAIL_PER_THREAD_UNIT),
                                     {bytes, 1, alignment}, "memory");
  }

  static void deallocate(cudaStream_t stream, void* address, ::std::size_t /*bytes*/,
                         ::std::size_t /*alignment*/) noexcept
  {
    cuda_cub::return_pooled_buffer(::cccl_async::explicit_handle(stream, CCCL_ASYNC_DETAIL_PER_THREAD_UNIT), address);
  }
};

// `Source` is a stream-ordered allocator or resource reference, or a pointer to an allocator or resource.
//
// The calls without a stream use the allocator's own. It travels with the storage when containers are moved or swapped,
// and constructs and destroys their elements.
template <class T, class Source = default_stream_pools>
class CCCL_ASYNC_DETAIL_ABI_TAG stream_allocator
{
  using stream_argument = thrust::detail::stream_order::stream_argument;
  using offered         = thrust::detail::stream_order::protocol<::std::remove_pointer_t<Source>>;
  static_assert(offered::is_stream_ordered || offered::is_incomplete,
                "A stream_allocator's source must be stream-ordered.");

public:
  using value_type      = T;
  using pointer         = device_ptr<T>;
  using const_pointer   = device_ptr<const T>;
  using size_type       = ::std::size_t;
  using difference_type = ::std::ptrdiff_t;
  using system_type     = execute_on_stream_nosync;

  using cccl_async_spares_captures = void;
  using cccl_async_turn            = ::cccl_async::on_host<vector_turn>;

  using propagate_on_container_copy_assignment = ::cuda::std::false_type;
  using propagate_on_container_move_assignment = ::cuda::std::true_type;
  using propagate_on_container_swap            = ::cuda::std::true_type;

  template <class U>
  struct rebind
  {
    using other = stream_allocator<U, Source>;
  };

  stream_allocator()
      : stream_allocator(nullptr)
  {}

  explicit stream_allocator(stream_argument stream, Source source = Source())
      : policy_(::cccl_async::explicit_handle(stream.get(), CCCL_ASYNC_DETAIL_PER_THREAD_UNIT))
      , source_(::std::move(source))
  {
    if constexpr (::std::is_pointer_v<Source>)
    {
      if (source_ == nullptr)
      {
        throw ::std::invalid_argument("stream_allocator: the source is a null pointer");
      }
    }
  }

  template <class U>
  stream_allocator(const stream_allocator<U, Source>& other)
      : stream_allocator(other.stream(), other.source())
  {}

  [[nodiscard]] pointer allocate_async(size_type count, stream_argument stream)
  {
    const auto scope = ::cccl_async::source_scope(source_, stream.get());
    return pointer(thrust::detail::stream_order::allocate_objects<T>(source_, count, stream.get()));
  }

  void deallocate_async(pointer address, size_type count, stream_argument stream) noexcept
  {
    const auto scope = ::cccl_async::source_scope(source_, stream.get());
    thrust::detail::stream_order::deallocate_objects(source_, address.get(), count, stream.get());
  }

  [[nodiscard]] pointer allocate(size_type count)
  {
    return allocate_async(count, stream());
  }

  void deallocate(pointer address, size_type count) noexcept
  {
    deallocate_async(address, count, stream());
  }

  [[nodiscard]] cudaStream_t stream() const noexcept
  {
    return get_stream(policy_);
  }

  [[nodiscard]] const Source& source() const noexcept
  {
    return source_;
  }

  // The policy that Thrust's storage runs constructors and destructors with.
  [[nodiscard]] _CCCL_HOST_DEVICE system_type& system() noexcept
  {
    return policy_;
  }

  [[nodiscard]] friend bool operator==(const stream_allocator& left, const stream_allocator& right)
  {
    if constexpr (::std::is_empty_v<Source>)
    {
      return left.stream() == right.stream();
    }
    else
    {
      return left.stream() == right.stream() && left.source_ == right.source_;
    }
  }

  [[nodiscard]] friend bool operator!=(const stream_allocator& left, const stream_allocator& right)
  {
    return !(left == right);
  }

private:
  system_type policy_;
  Source source_;
};

} // namespace cuda_cub

// Its plain pair is in the order of its own stream, which need not be the policy's. So `par` must not use that either.
template <class T, class Source>
struct detail::stream_order::attachment<cuda_cub::stream_allocator<T, Source>>
{
  static constexpr bool used_by_nosync = true;
  static constexpr bool used_by_par    = true;

  static auto& source(cuda_cub::stream_allocator<T, Source>& attached) noexcept
  {
    return attached;
  }
};

namespace cuda
{
using cuda_cub::stream_allocator;
} // namespace cuda
THRUST_NAMESPACE_END
