// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Says which policies and result types can take a value from pinned memory, after a single wait.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/our_policies.h>
#include <thrust/system/cuda/detail/util.h>
#include <thrust/type_traits/is_trivially_relocatable.h>

#include <cuda/std/tuple>
#include <cuda/std/utility>

#include <type_traits>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

namespace wait_probe
{

// As good a match as the base's own, so that a call compiles only if the user has written a better one.
template <class Derived>
_CCCL_HOST_DEVICE void synchronize_stream(execution_policy<Derived>& policy);

template <class Policy, class = void>
inline constexpr bool is_customised = false;

template <class Policy>
inline constexpr bool is_customised<Policy, ::std::void_t<decltype(synchronize_stream(::std::declval<Policy&>()))>> =
  true;

} // namespace wait_probe

// A policy with a wait of its own, which may yield to other tasks, keeps it.
template <class Policy>
inline constexpr bool waits_once = may_be_served<Policy> && !wait_probe::is_customised<Policy>;

static_assert(waits_once<par_nosync_t>, "This compiler ranks the probe's overload differently.");

// Thrust's trait, which later releases deprecate under its public name, and earlier ones do not apply to tuples.
template <class T>
inline constexpr bool is_plain_bytes = thrust::detail::is_trivially_relocatable_impl<T>::value;

template <class... Members>
inline constexpr bool is_plain_bytes<::cuda::std::tuple<Members...>> = (is_plain_bytes<Members> && ...);

template <class First, class Second>
inline constexpr bool is_plain_bytes<::cuda::std::pair<First, Second>> =
  is_plain_bytes<First> && is_plain_bytes<Second>;

} // namespace cuda_cub
THRUST_NAMESPACE_END
