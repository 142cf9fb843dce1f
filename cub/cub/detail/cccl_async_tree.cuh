// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Marks this CUB as cccl-async's, and refuses a libcu++ from another tree.

#pragma once

#define CCCL_ASYNC_DETAIL_CUB

#include <cuda/std/detail/__config>

#ifndef CCCL_ASYNC_VERSION
#  error "Mixed CCCL trees: CUB is cccl-async's, but libcu++ is not. Put cccl-async's include directory first."
#endif
