// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Builds only if all three libraries come from cccl-async's tree.

#include <cub/version.cuh>

#include <thrust/version.h>

#include <cuda/stream_pool>

#ifndef CCCL_ASYNC_DETAIL_THRUST
#  error "This is not cccl-async's Thrust."
#endif

int main()
{
  return CCCL_ASYNC_VERSION > 0 ? 0 : 1;
}
