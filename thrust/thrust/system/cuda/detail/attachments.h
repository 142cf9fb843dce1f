// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The hook on the CUDA policies' header, which NVRTC may include too.

#pragma once

#include <thrust/detail/config.h>

#include <cuda/__cccl_async/config.h>

#if CCCL_ASYNC_DETAIL_HAS_HOST_LIBRARY
#  include <thrust/system/cuda/detail/attached_buffer.h>
#  include <thrust/system/cuda/detail/attached_pointer.h>
#endif
