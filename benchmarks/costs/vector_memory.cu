// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a `device_vector` costs apart from its elements.

#include "calls.h"

#include <thrust/device_allocator.h>

void bench::vector_memory(lane& on)
{
  thrust::device_allocator<unsigned> allocator;
  allocator.deallocate(allocator.allocate(on.size), on.size);
}
