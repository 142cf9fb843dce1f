// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Tells whether a kernel may be launched to overlap the one before it.
//
// It must then wait for that one itself, but the instruction is only in code built for sm_90 or later. Older PTX, which
// is nvcc's default, runs on such a GPU without it.

#pragma once

#include <cub/config.cuh>
#include <cub/util_device.cuh>

#include <cuda/__cccl_async/config.h>

CUB_NAMESPACE_BEGIN
namespace detail
{

inline constexpr int first_with_grid_wait = 900;

template <int... Architectures>
inline constexpr bool all_have_grid_wait = ((Architectures >= first_with_grid_wait) && ...);

// The architecture of the code that the device runs, such as 900. It is 0 on failure.
[[nodiscard]] inline int built_for()
{
  int version = 0;
  return PtxVersion(version) == cudaSuccess ? version : 0;
}

[[nodiscard]] inline bool kernels_have_grid_wait()
{
  return all_have_grid_wait<CCCL_ASYNC_DETAIL_ARCHITECTURES> || built_for() >= first_with_grid_wait;
}

} // namespace detail
CUB_NAMESPACE_END
