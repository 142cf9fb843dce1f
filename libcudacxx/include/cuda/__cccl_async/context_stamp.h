// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Tells whether a context has been reset or destroyed since something was made in it.

#pragma once

#include <cuda/__cccl_async/runtime.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

enum class context_fate : unsigned char
{
  alive,
  reset, // Its work has ended. Its events, its streams and its memory from cudaMalloc are gone.
  unknown // Nothing of its own may be touched.
};

// A primary context keeps its handle across a reset, but not its id.
struct context_stamp
{
  runtime::context context = nullptr;
  unsigned long long id    = 0;

  // Has no context on failure.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH static context_stamp of(runtime::context context) noexcept
  {
    context_stamp stamp;
    if (context != nullptr && runtime::context_id(context, stamp.id) == cudaSuccess)
    {
      stamp.context = context;
    }
    return stamp;
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH context_fate fate() const noexcept
  {
    if (context == nullptr)
    {
      return context_fate::unknown;
    }
    unsigned long long now = 0;
    switch (runtime::context_id(context, now))
    {
      case cudaSuccess:
        return now == id ? context_fate::alive : context_fate::reset;
      case cudaErrorContextIsDestroyed:
      case cudaErrorDeviceUninitialized:
      case cudaErrorCudartUnloading:
        return context_fate::reset;
      default:
        return context_fate::unknown;
    }
  }
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
