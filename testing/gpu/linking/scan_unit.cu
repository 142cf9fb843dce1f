// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One function, built several ways: UNIT_NAME names each copy.

#include "scan_unit.h"

#include <thrust/execution_policy.h>
#include <thrust/scan.h>

void UNIT_NAME(const scan_job& job)
{
  auto [stream, first, last, attached] = job;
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
}
