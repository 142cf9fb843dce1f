// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The policies whose calls cccl-async changes: par_nosync, whatever is attached to it, those that opt in, and while the
// scope is `all` the base's own that wait.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/detail/execute_with_allocator_fwd.h>
#include <thrust/system/cuda/detail/temporary_buffer.h>

#include <nv/target>

#include <type_traits>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

template <class Policy, class = int>
inline constexpr bool is_our_policy =
  ::std::is_same_v<Policy, par_nosync_t> || ::std::is_same_v<Policy, execute_on_stream_nosync>;

template <class Attached>
inline constexpr bool is_our_policy<thrust::detail::execute_with_allocator<Attached, execute_on_stream_nosync_base>> =
  true;

template <class Policy>
inline constexpr bool is_our_policy<Policy, if_opted_in<Policy>> = true;

template <class Policy>
inline constexpr bool may_be_served = is_our_policy<Policy> || follows_scope<Policy>;

template <class Policy>
[[nodiscard]] CCCL_ASYNC_DETAIL_ABI_TAG _CCCL_HOST_DEVICE bool is_served() noexcept
{
  if constexpr (follows_scope<Policy>)
  {
    NV_IF_TARGET(NV_IS_HOST, (return ::cccl_async::process_scope::is_all();), (return false;))
  }
  else
  {
    return is_our_policy<Policy>;
  }
}

} // namespace cuda_cub
THRUST_NAMESPACE_END
