// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Where a pool's stream-ordered memory comes from, and why.

#pragma once

#include <cuda/__cccl_async/config.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

enum class pool_path : unsigned char
{
  driver_pool,
  wrapped_pool,
  fallback_requested,
  no_pool_support,
  pool_creation_failed
};

[[nodiscard]] constexpr bool is_pooled(pool_path path) noexcept
{
  return path == pool_path::driver_pool || path == pool_path::wrapped_pool;
}

[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline const char* explain(pool_path path) noexcept
{
  switch (path)
  {
    case pool_path::driver_pool:
      return "using a private driver pool";
    case pool_path::wrapped_pool:
      return "using the driver pool that was wrapped";
    case pool_path::fallback_requested:
      return "using cudaMalloc, as CCCL_ASYNC_MODE or set_fallback asked";
    case pool_path::no_pool_support:
      return "using cudaMalloc, because the device has no memory pools";
    default:
      return "using cudaMalloc, because the driver could not make a memory pool";
  }
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
