// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Makes the pool the default storage of par_nosync.
//
// The overloads name the policy types exactly. One for their base class would outrank the fallback through which
// users' own policies reach their `malloc` and `free`.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/policies.h>
#include <thrust/system/cuda/detail/pooled_buffer.h>
#include <thrust/system/cuda/detail/scoped_storage.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// Stream 0 rather than default_stream(), whose answer depends on which translation unit's copy the linker kept.
template <class T>
pooled_buffer<T> get_temporary_buffer(par_nosync_t& /*policy*/, ::std::ptrdiff_t count)
{
  return cuda_cub::get_pooled_buffer<T>(nullptr, count);
}

template <class Pointer>
void return_temporary_buffer(par_nosync_t& /*policy*/, Pointer buffer, ::std::ptrdiff_t /*count*/) noexcept
{
  cuda_cub::return_pooled_buffer(nullptr, buffer);
}

template <class T>
pooled_buffer<T> get_temporary_buffer(execute_on_stream_nosync& policy, ::std::ptrdiff_t count)
{
  return cuda_cub::get_pooled_buffer<T>(get_stream(policy), count);
}

template <class Pointer>
void return_temporary_buffer(execute_on_stream_nosync& policy, Pointer buffer, ::std::ptrdiff_t /*count*/) noexcept
{
  cuda_cub::return_pooled_buffer(get_stream(policy), buffer);
}

// A user's policy opts in with `using temporary_storage = thrust::cuda::use_stream_pool;`.
struct use_stream_pool
{};

template <class Policy>
using if_opted_in = ::std::enable_if_t<::std::is_same_v<typename Policy::temporary_storage, use_stream_pool>, int>;

template <class T, class Policy, if_opted_in<Policy> = 0>
CCCL_ASYNC_DETAIL_ABI_TAG pooled_buffer<T> get_temporary_buffer(Policy& policy, ::std::ptrdiff_t count)
{
  return cuda_cub::get_pooled_buffer<T>(get_stream(policy), count);
}

template <class Pointer, class Policy, if_opted_in<Policy> = 0>
CCCL_ASYNC_DETAIL_ABI_TAG void return_temporary_buffer(Policy& policy, Pointer buffer,
                                                       ::std::ptrdiff_t /*count*/) noexcept
{
  cuda_cub::return_pooled_buffer(get_stream(policy), buffer);
}

} // namespace cuda_cub

namespace cuda
{
using cuda_cub::use_stream_pool;
} // namespace cuda
THRUST_NAMESPACE_END
