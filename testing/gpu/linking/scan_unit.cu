// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One function, built several ways: UNIT_NAME names each copy.

#include "scan_unit.h"

#include <thrust/execution_policy.h>
#include <thrust/scan.h>

void UNIT_NAME(cudaStream_t stream, unsigned* first, unsigned* last)
{
  if (stream == nullptr)
  {
    thrust::inclusive_scan(thrust::cuda::par_nosync, first, last, first);
  }
  else
  {
    thrust::inclusive_scan(thrust::cuda::par_nosync.on(stream), first, last, first);
  }
}
