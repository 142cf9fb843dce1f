// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One function, built several ways: UNIT_NAME names each copy.

#include "scan_unit.h"

#include <thrust/execution_policy.h>
#include <thrust/scan.h>

#ifdef CCCL_ASYNC_VERSION
#  include <cuda/stream_pool>
#endif

void UNIT_NAME(const scan_job& job)
{
  auto [stream, first, last, attached, then_trim] = job;
  if (attached != nullptr)
  {
    thrust::inclusive_scan(thrust::cuda::par_nosync(*attached).on(stream), first, last, first);
  }
  else if (stream == nullptr)
  {
    thrust::inclusive_scan(thrust::cuda::par_nosync, first, last, first);
  }
  else
  {
    thrust::inclusive_scan(thrust::cuda::par_nosync.on(stream), first, last, first);
  }
#ifdef CCCL_ASYNC_VERSION
  if (then_trim)
  {
    cuda::mr::default_stream_pool(0).trim();
  }
#endif
}
