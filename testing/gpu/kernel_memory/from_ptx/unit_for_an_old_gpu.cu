// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// This unit has no PTX, so its kernels cannot run on a later GPU.

#include "units.h"

cuda::gc::heap test::heap_of_unit_for_an_old_gpu()
{
  return cuda::gc::heap{mib};
}
