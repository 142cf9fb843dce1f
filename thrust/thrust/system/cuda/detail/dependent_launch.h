// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Keeps CUB's kernels from overlapping the one before them where they could not wait for it.

#pragma once

#include <thrust/detail/config.h>

#include <cuda/__cccl_async/config.h>

#if CCCL_ASYNC_DETAIL_HAS_HOST_LIBRARY
#  include <cub/detail/grid_wait.cuh>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::detail
{

// The arguments only let the launcher find this function, which comes after it.
template <class Launcher, class Kernel>
[[nodiscard]] bool can_wait_for_predecessor(const Launcher& /*launcher*/, Kernel /*kernel*/)
{
  return cub::detail::kernels_have_grid_wait();
}

} // namespace cuda_cub::detail
THRUST_NAMESPACE_END
#endif
