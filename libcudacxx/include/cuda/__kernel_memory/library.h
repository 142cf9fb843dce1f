// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What the headers for kernels take from the C++ library, and what stands in for it under NVRTC, which has none.

#pragma once

#include <cuda/__cccl_async/config.h>

// Before a loop of a slow path. Unrolled, it would cost registers in every kernel that can reach it.
#ifdef __CUDA_ARCH__
#  define CCCL_ASYNC_DETAIL_ROLLED _Pragma("unroll 1")
#else
#  define CCCL_ASYNC_DETAIL_ROLLED
#endif

#ifdef __CUDACC_RTC__

#  include <cuda/std/cstddef>
#  include <cuda/std/cstdint>

// NVRTC itself declares memcpy, memset, printf and placement new.
namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

namespace std = ::cuda::std;

// Takes the place of each owner, so that the compiler's message about one says what to do.
class made_only_by_host_code_so_pass_its_ref;

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

#else

#  include <cstddef>
#  include <cstdint>
#  include <cstdio>
#  include <cstdlib>
#  include <cstring>
#  include <new>

#endif
