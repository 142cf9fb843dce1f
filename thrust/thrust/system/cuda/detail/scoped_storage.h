// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Makes the pool the temporary storage of the base's policies that wait, while the scope is `all`.
//
// Only algorithms come here. A buffer that a program gets for itself, from thrust::get_temporary_buffer, may be used on
// any stream, so it stays memory from thrust::malloc.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/policies.h>

#include <cuda/__stream_pool/waiting_calls.h>

#include <nv/target>

#include <type_traits>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// No policy at all, thrust::device or par, and par.on(stream). Not what is derived from them, or has an attachment.
template <class Policy>
inline constexpr bool follows_scope =
  ::std::is_same_v<Policy, tag> || ::std::is_same_v<Policy, par_t> || ::std::is_same_v<Policy, execute_on_stream>;

// Stream 0 for the bare policies, as temporary_buffer.h explains.
template <class Policy>
[[nodiscard]] cudaStream_t stream_for_storage([[maybe_unused]] Policy& policy) noexcept
{
  if constexpr (::std::is_same_v<Policy, execute_on_stream>)
  {
    return get_stream(policy);
  }
  else
  {
    return nullptr;
  }
}

// Null leaves it to the base.
template <class T, class Policy, ::std::enable_if_t<follows_scope<Policy>, int> = 0>
CCCL_ASYNC_DETAIL_ABI_TAG _CCCL_HOST_DEVICE T* take_scoped_storage([[maybe_unused]] Policy& policy,
                                                                   [[maybe_unused]] ::std::size_t count)
{
  NV_IF_TARGET(NV_IS_HOST,
               (return static_cast<T*>(::cccl_async::try_allocate_for_waiting_call(cuda_cub::stream_for_storage(policy),
                                                                                   {count, sizeof(T), alignof(T)}));),
               (return nullptr;))
}

template <class Policy, ::std::enable_if_t<follows_scope<Policy>, int> = 0>
CCCL_ASYNC_DETAIL_ABI_TAG _CCCL_HOST_DEVICE bool return_scoped_storage([[maybe_unused]] Policy& policy,
                                                                       [[maybe_unused]] const void* storage) noexcept
{
  NV_IF_TARGET(NV_IS_HOST,
               (return ::cccl_async::try_deallocate_for_waiting_call(cuda_cub::stream_for_storage(policy),
                                                                     const_cast<void*>(storage));),
               (return false;))
}

} // namespace cuda_cub
THRUST_NAMESPACE_END
