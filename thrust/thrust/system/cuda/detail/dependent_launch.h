// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Tells whether a kernel may be launched to overlap the one before it.
//
// CUB's kernels then wait for that one themselves, but the instruction is only in code built for sm_90 or later. Older
// PTX, which is nvcc's default, runs on such a GPU without it.

#pragma once

#include <thrust/detail/config.h>

#include <cuda/__cccl_async/config.h>

#if CCCL_ASYNC_DETAIL_HAS_HOST_LIBRARY
#  include <cub/util_device.cuh>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::detail
{

// The arguments only let the launcher find this function, which comes after it.
template <class Launcher, class Kernel>
[[nodiscard]] bool can_wait_for_predecessor(const Launcher& /*launcher*/, Kernel /*kernel*/)
{
  int built_for = 0;
  return ::cccl_async::all_have_grid_wait<CCCL_ASYNC_DETAIL_ARCHITECTURES>
         || (cub::PtxVersion(built_for) == cudaSuccess && built_for >= ::cccl_async::first_with_grid_wait);
}

} // namespace cuda_cub::detail
THRUST_NAMESPACE_END
#endif
