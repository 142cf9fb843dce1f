// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "algorithms.cuh"

#include <cuda/stream_pool>

#ifndef CCCL_ASYNC_VERSION
#  error "This file must be built on cccl-async."
#endif

namespace bench
{

void call_our_nosync(algorithm what, lane& on)
{
  call(thrust::cuda::par_nosync.on(on.stream), what, on);
}

void call_with_our_pool_attached(algorithm what, lane& on)
{
  static auto& pool = *new cuda::mr::stream_pool{0}; // Not the default pool, whose allocations are counted.
  call(thrust::cuda::par_nosync(pool).on(on.stream), what, on);
}

} // namespace bench
