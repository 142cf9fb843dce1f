// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A prefix for a CUDA call whose answer only CUB's debug log shows. Without the log, the call is not made.

#pragma once

#include <cub/util_debug.cuh>

#ifdef CUB_DEBUG_LOG
#  define CCCL_ASYNC_DETAIL_ONLY_IF_LOGGING
#else
#  define CCCL_ASYNC_DETAIL_ONLY_IF_LOGGING true ? cudaSuccess:
#endif
