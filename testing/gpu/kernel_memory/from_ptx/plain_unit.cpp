// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// This unit has no kernels at all.

#include "units.h"

cuda::gc::heap test::heap_of_plain_cpp()
{
  return cuda::gc::heap{mib};
}
