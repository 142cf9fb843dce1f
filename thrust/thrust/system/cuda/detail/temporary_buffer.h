// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Makes the pool the default storage of par_nosync.
//
// The overloads name the two policy types exactly. One for their base class would outrank the fallback through which
// users' own policies reach their `malloc` and `free`.

#pragma once

#include <thrust/detail/config.h>

#include <cuda/__cccl_async/config.h>

#if CCCL_ASYNC_DETAIL_HAS_PAR_HEADER
#  include <thrust/system/cuda/detail/par.h>
#else
#  include <thrust/system/cuda/detail/execution_policy.h>
#endif
#include <thrust/system/cuda/detail/pooled_buffer.h>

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

} // namespace cuda_cub
THRUST_NAMESPACE_END
