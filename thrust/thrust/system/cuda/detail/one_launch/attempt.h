// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What the manifest inserts where a call may be done in one launch. Whatever it declines goes on to the base's code.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/waits_once.h>

#include <nv/target>

namespace cuda::mr
{
class CCCL_ASYNC_DETAIL_ABI_TAG stream_pool;
class CCCL_ASYNC_DETAIL_ABI_TAG stream_pool_ref;
} // namespace cuda::mr

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::one_launch
{

// Each has a static `run`, which takes the parameters of the base's function. They are defined beside this file, unless
// the unit wants stock's kernels.
struct CCCL_ASYNC_DETAIL_ABI_TAG inclusive_scan;
struct CCCL_ASYNC_DETAIL_ABI_TAG exclusive_scan;
struct CCCL_ASYNC_DETAIL_ABI_TAG scan_by_key;
struct CCCL_ASYNC_DETAIL_ABI_TAG reduce_by_key;
struct CCCL_ASYNC_DETAIL_ABI_TAG reduce;
struct CCCL_ASYNC_DETAIL_ABI_TAG find_if;
struct CCCL_ASYNC_DETAIL_ABI_TAG min_element;
struct CCCL_ASYNC_DETAIL_ABI_TAG max_element;
struct CCCL_ASYNC_DETAIL_ABI_TAG minmax_element;
struct CCCL_ASYNC_DETAIL_ABI_TAG copy_if;
struct CCCL_ASYNC_DETAIL_ABI_TAG remove_if;
struct CCCL_ASYNC_DETAIL_ABI_TAG unique;
struct CCCL_ASYNC_DETAIL_ABI_TAG unique_by_key;
struct CCCL_ASYNC_DETAIL_ABI_TAG partition_copy;
struct CCCL_ASYNC_DETAIL_ABI_TAG partition;
struct CCCL_ASYNC_DETAIL_ABI_TAG stable_partition;
struct CCCL_ASYNC_DETAIL_ABI_TAG sort;

// A count or an index, or else `declined`: the call has done nothing.
using answer = long long;

inline constexpr answer declined = -1;

// The answer of `minmax_element` holds two indices.
[[nodiscard]] _CCCL_HOST_DEVICE constexpr answer least_in(answer both)
{
  return both >> 32;
}

[[nodiscard]] _CCCL_HOST_DEVICE constexpr answer greatest_in(answer both)
{
  return both & 0xFFFFFFFF;
}

// Keeps the type of an iterator whose `+` gives its base class.
_CCCL_EXEC_CHECK_DISABLE
template <class Iterator>
[[nodiscard]] _CCCL_HOST_DEVICE Iterator advanced(Iterator at, answer count)
{
  if constexpr (::std::is_convertible_v<decltype(at + count), Iterator>)
  {
    return at + count;
  }
  else
  {
    at += count;
    return at;
  }
}

// What is attached to a policy, without a reference or a pointer. Void if nothing is.
template <class Policy>
struct attached_to
{
  using type = void;
};

template <class Attached, template <class> class Base>
struct attached_to<thrust::detail::execute_with_allocator<Attached, Base>>
{
  using type = ::std::remove_cv_t<::std::remove_pointer_t<::std::remove_reference_t<Attached>>>;
};

template <class T, class... Others>
inline constexpr bool is_one_of = (::std::is_same_v<T, Others> || ...);

// Not a class derived from them, which may allocate in its own way.
template <class Policy>
inline constexpr bool may_use_our_pool =
  may_be_served<Policy>
  && is_one_of<typename attached_to<Policy>::type, void, ::cuda::mr::stream_pool, ::cuda::mr::stream_pool_ref>;

template <class Algorithm, class Derived, class... Arguments>
[[nodiscard]] _CCCL_HOST_DEVICE answer attempt([[maybe_unused]] execution_policy<Derived>& policy,
                                               [[maybe_unused]] Arguments&&... arguments)
{
#ifndef CCCL_ASYNC_STOCK_KERNELS
  if constexpr (may_use_our_pool<Derived>)
  {
    // `run` deduces its return type, so this instantiates its kernel in the pass for the device too.
    static_assert(sizeof(Algorithm::run(policy, arguments...)) == sizeof(answer));
    NV_IF_TARGET(NV_IS_HOST, (if (cuda_cub::is_served<Derived>()) { return Algorithm::run(policy, arguments...); }))
  }
#endif
  return declined;
}

} // namespace cuda_cub::one_launch
THRUST_NAMESPACE_END
