// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Takes temporary storage from what is attached to a CUDA policy, on the policy's stream.
//
// These overloads outrank the base's, and exist only for attachments that the base cannot use, or, under par_nosync,
// that are stream-ordered.

#pragma once

#include <thrust/detail/execute_with_allocator_fwd.h>
#include <thrust/detail/stream_order/objects.h>
#include <thrust/system/cuda/detail/policies.h>
#include <thrust/system/cuda/detail/refuse_wait.h>

#include <cuda/__cccl_async/source_scope.h>
#include <cuda/std/utility>

THRUST_NAMESPACE_BEGIN
namespace mr
{
template <typename T, class MR>
class allocator;
} // namespace mr

namespace detail
{
namespace stream_order
{

template <class Attached>
struct attachment
{
  using offered = protocol<Attached>;

  static constexpr bool used_by_nosync = ::std::is_pointer_v<Attached> || offered::is_stream_ordered
                                         || offered::is_incomplete || offered::is_only_synchronous_resource;
  static constexpr bool used_by_par    = used_by_nosync && !offered::is_synchronous_allocator;

  static Attached& source(Attached& attached) noexcept
  {
    return attached;
  }
};

// What a pointer to a thrust::mr::memory_resource becomes. The resource may be stream-ordered as well.
template <class T, class Resource>
struct attachment<mr::allocator<T, Resource>>
{
  static constexpr bool used_by_nosync = protocol<Resource>::is_stream_ordered;
  static constexpr bool used_by_par    = false;

  static Resource& source(mr::allocator<T, Resource>& attached) noexcept
  {
    return *attached.resource();
  }
};

template <class Attached>
using attachment_of = attachment<::std::remove_reference_t<Attached>>;

// Such a resource may assume that its memory is idle. For allocators, stock's behaviour stands.
template <class Source>
inline constexpr bool waits_before_free =
  protocol<::std::remove_pointer_t<::std::remove_reference_t<Source>>>::is_only_synchronous_resource;

template <class T, class Attached, template <class> class Base>
::cuda::std::pair<T*, ::std::ptrdiff_t> get_attached_buffer(execute_with_allocator<Attached, Base>& policy,
                                                            ::std::ptrdiff_t count)
{
  auto& source = attachment_of<Attached>::source(policy.get_allocator());
  if constexpr (waits_before_free<decltype(source)>)
  {
    cuda_cub::refuse_wait_under_capture(get_stream(policy), "a call waits before it frees to a synchronous resource",
                                        "a stream-ordered resource or a cuda::mr::workspace");
  }
  const auto scope = ::cccl_async::source_scope(source, get_stream(policy));
  return {stream_order::allocate_objects<T>(source, static_cast<::std::size_t>(count), get_stream(policy)), count};
}

template <class Pointer, class Attached, template <class> class Base>
void return_attached_buffer(execute_with_allocator<Attached, Base>& policy, Pointer buffer,
                            ::std::ptrdiff_t count) noexcept
{
  auto& source     = attachment_of<Attached>::source(policy.get_allocator());
  const auto scope = ::cccl_async::source_scope(source, get_stream(policy));
  if constexpr (waits_before_free<decltype(source)>)
  {
    static_cast<void>(synchronize_stream(policy));
  }
  stream_order::deallocate_objects(source, stream_order::raw_address(buffer), static_cast<::std::size_t>(count),
                                   get_stream(policy));
}

} // namespace stream_order

template <class T, class Attached, ::std::enable_if_t<stream_order::attachment_of<Attached>::used_by_nosync, int> = 0>
::cuda::std::pair<T*, ::std::ptrdiff_t>
get_temporary_buffer(execute_with_allocator<Attached, cuda_cub::execute_on_stream_nosync_base>& policy,
                     ::std::ptrdiff_t count)
{
  return stream_order::get_attached_buffer<T>(policy, count);
}

template <class Pointer, class Attached,
          ::std::enable_if_t<stream_order::attachment_of<Attached>::used_by_nosync, int> = 0>
void return_temporary_buffer(execute_with_allocator<Attached, cuda_cub::execute_on_stream_nosync_base>& policy,
                             Pointer buffer, ::std::ptrdiff_t count) noexcept
{
  stream_order::return_attached_buffer(policy, buffer, count);
}

template <class T, class Attached, ::std::enable_if_t<stream_order::attachment_of<Attached>::used_by_par, int> = 0>
::cuda::std::pair<T*, ::std::ptrdiff_t>
get_temporary_buffer(execute_with_allocator<Attached, cuda_cub::execute_on_stream_base>& policy, ::std::ptrdiff_t count)
{
  return stream_order::get_attached_buffer<T>(policy, count);
}

template <class Pointer, class Attached,
          ::std::enable_if_t<stream_order::attachment_of<Attached>::used_by_par, int> = 0>
void return_temporary_buffer(execute_with_allocator<Attached, cuda_cub::execute_on_stream_base>& policy, Pointer buffer,
                             ::std::ptrdiff_t count) noexcept
{
  stream_order::return_attached_buffer(policy, buffer, count);
}

} // namespace detail
THRUST_NAMESPACE_END
