// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Uses memory as an algorithm would, and reads how much the device has left.

#pragma once

#include "check.h"

#include <cuda/stream_pool>

namespace test
{

inline void* use_once(cuda::mr::stream_pool_ref pool, cudaStream_t stream, std::size_t bytes,
                      std::size_t alignment = 256)
{
  void* const block = pool.allocate(stream, bytes, alignment);
  check(cudaMemsetAsync(block, 1, bytes, stream));
  pool.deallocate(stream, block, bytes, alignment);
  return block;
}

inline std::size_t free_memory()
{
  std::size_t free_bytes = 0;
  std::size_t total      = 0;
  check(cudaMemGetInfo(&free_bytes, &total));
  return free_bytes;
}

} // namespace test
