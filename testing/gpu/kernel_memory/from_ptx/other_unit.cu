// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A second unit that is built as PTX only. It uses the other constructor, so that the linker keeps code from both
// units.

#include "slow_to_compile.cuh"
#include "units.h"

namespace test
{

__global__ void never_launched_in_other_unit(double* value)
{
  slow_to_compile(value);
}

cuda::gc::heap heap_of_other_unit()
{
  return {mib, 2 * mib};
}

} // namespace test
