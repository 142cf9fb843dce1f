// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A sort whose kernels overlap each other, unless they are built for a GPU before sm_90.

#include "calls.h"

#include <cub/device/device_merge_sort.cuh>

#include <cuda/std/functional>

void bench::merge_sort(lane& on)
{
  std::size_t bytes = on.preallocated_bytes;
  check(cub::DeviceMergeSort::SortKeysCopy(on.preallocated, bytes, on.keys, on.values, static_cast<int>(on.size),
                                           cuda::std::less<>{}, on.stream));
}
