// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What makes stock "tuned": cudaMallocAsync takes from a pool that retains its memory.

#pragma once

#include <cuda_runtime_api.h>

namespace bench
{

[[nodiscard]] cudaMemPool_t make_retaining_pool();

// Makes such a pool the device's current one while it lives. Raising the default pool's threshold instead would let
// each of untuned stock's turns empty the pool.
class tuned_pool_scope
{
public:
  // Throws if the pool that it displaces, which is untuned stock's, retains memory too.
  tuned_pool_scope();
  ~tuned_pool_scope();

  tuned_pool_scope(const tuned_pool_scope&)            = delete;
  tuned_pool_scope& operator=(const tuned_pool_scope&) = delete;

private:
  cudaMemPool_t untuned_ = nullptr;
};

} // namespace bench
