// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Whether cudaDeviceReset has come since a block was allocated.

#pragma once

#include <cuda/__stream_pool/block.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

enum class context_fate : unsigned char
{
  alive,
  reset, // The block's work has ended. Its fence and any memory from cudaMalloc are gone.
  unknown // Nothing of the block's may be touched.
};

[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline context_fate fate_of(const block& record) noexcept
{
  if (record.context == nullptr)
  {
    return context_fate::unknown;
  }
  unsigned long long id = 0;
  switch (runtime::context_id(record.context, id))
  {
    case cudaSuccess:
      return id == record.context_id ? context_fate::alive : context_fate::reset;
    case cudaErrorContextIsDestroyed:
    case cudaErrorDeviceUninitialized:
    case cudaErrorCudartUnloading:
      return context_fate::reset;
    default:
      return context_fate::unknown;
  }
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
