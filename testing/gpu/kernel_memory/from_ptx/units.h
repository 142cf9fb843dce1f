// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Heaps from the program's other units, each of which is built in its own way.

#pragma once

#include "support/sizes.h"

#include <cuda/gc>

namespace test
{

cuda::gc::heap heap_of_other_unit();
cuda::gc::heap heap_of_unit_for_an_old_gpu();
cuda::gc::heap heap_of_plain_cpp();

} // namespace test
