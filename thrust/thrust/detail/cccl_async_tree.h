// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Marks this Thrust as cccl-async's, and refuses a libcu++ from another tree.

#pragma once

#define CCCL_ASYNC_DETAIL_THRUST

#include <cuda/std/detail/__config>

#ifndef CCCL_ASYNC_VERSION
#  error "Mixed CCCL trees: Thrust is cccl-async's, but libcu++ is not. Put cccl-async's include directory first."
#endif
