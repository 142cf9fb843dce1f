// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The driver compiles a whole unit, and a kernel with this makes that take longer than a heap waits for its thread.

#pragma once

namespace test
{

__device__ inline void slow_to_compile(double* value)
{
#pragma unroll
  for (int step = 0; step < 600; ++step)
  {
    *value = step / (*value + 1);
  }
}

} // namespace test
