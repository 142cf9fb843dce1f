// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Tells the policy of thrust::cuda::plan_workspace, under which no work runs, from all others.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/detail/execute_with_allocator_fwd.h>

#include <cuda/__cccl_async/config.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

class CCCL_ASYNC_DETAIL_ABI_TAG planner;

template <class Policy>
inline constexpr bool is_planned = false;

template <template <class> class Base>
inline constexpr bool is_planned<thrust::detail::execute_with_allocator<planner&, Base>> = true;

} // namespace cuda_cub
THRUST_NAMESPACE_END
