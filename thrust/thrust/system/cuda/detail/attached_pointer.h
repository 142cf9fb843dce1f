// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Lets a CUDA policy take a pointer to any allocator or resource.
//
// The base wraps every pointer in a thrust::mr::allocator, which compiles only for a thrust::mr::memory_resource.
// Those keep their wrapper, and the rest are attached as the pointers that they are.

#pragma once

#include <thrust/detail/allocator_aware_execution_policy.h>
#include <thrust/detail/stream_order/objects.h>
#include <thrust/system/cuda/detail/policies.h>

THRUST_NAMESPACE_BEGIN
namespace mr
{
template <typename Pointer>
class memory_resource;
} // namespace mr

namespace detail
{
namespace stream_order
{

template <class R>
using as_thrust_resource = decltype(static_cast<const mr::memory_resource<typename R::pointer>*>(an<R*>()));

template <class Pointee>
inline constexpr bool is_attached_as_pointer =
  !offers<as_thrust_resource, Pointee>
  && (protocol<Pointee>::allocates_async || protocol<Pointee>::deallocates_async || protocol<Pointee>::is_synchronous);

// The base's own answer is read from a policy that has no specialisation.
template <class>
struct plain_system
{};

template <class Pointee, template <class> class Base,
          class Stock =
            typename allocator_aware_execution_policy<plain_system>::execute_with_memory_resource_type<Pointee>::type>
struct policy_with_pointer;

template <class Pointee, template <class> class Base, class Wrapper>
struct policy_with_pointer<Pointee, Base, execute_with_allocator<Wrapper, plain_system>>
{
  using type = execute_with_allocator<::std::conditional_t<is_attached_as_pointer<Pointee>, Pointee*, Wrapper>, Base>;
};

} // namespace stream_order

template <>
template <class Pointee>
struct allocator_aware_execution_policy<cuda_cub::execute_on_stream_nosync_base>::execute_with_memory_resource_type
    : stream_order::policy_with_pointer<Pointee, cuda_cub::execute_on_stream_nosync_base>
{};

template <>
template <class Pointee>
struct allocator_aware_execution_policy<cuda_cub::execute_on_stream_base>::execute_with_memory_resource_type
    : stream_order::policy_with_pointer<Pointee, cuda_cub::execute_on_stream_base>
{};

} // namespace detail
THRUST_NAMESPACE_END
