// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The definitions of par and par_nosync, wherever the base keeps them.

#pragma once

#include <thrust/detail/config.h>

#include <cuda/__cccl_async/config.h>

#if CCCL_ASYNC_DETAIL_HAS_PAR_HEADER
#  include <thrust/system/cuda/detail/par.h>
#else
#  include <thrust/system/cuda/detail/execution_policy.h>
#endif
