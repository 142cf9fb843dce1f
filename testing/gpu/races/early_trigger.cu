// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "units.h"

#include <cuda_runtime.h>

namespace test
{
namespace
{

__global__ void trigger_then_write(unsigned* keys, unsigned count)
{
  asm volatile("griddepcontrol.launch_dependents;");
  for (const long long start = clock64(); clock64() - start < 20'000'000;)
  {
  }
  for (unsigned index = threadIdx.x; index < count; index += blockDim.x)
  {
    keys[index] = count - 1 - index;
  }
}

} // namespace

void count_down_late(cudaStream_t stream, unsigned* keys, unsigned count)
{
  trigger_then_write<<<1, 128, 0, stream>>>(keys, count);
}

} // namespace test
