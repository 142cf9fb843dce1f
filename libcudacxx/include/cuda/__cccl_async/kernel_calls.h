// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The runtime's calls that ask about a kernel. Apart from the rest, since few programs need them.

#pragma once

#include <cuda/__cccl_async/runtime.h>

// Like `launch`, they serve only kernels, of which a replaced runtime has none.
#ifndef CCCL_ASYNC_RUNTIME_HEADER

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::runtime
{

// False if the kernel's unit has no code that the current device can run. A launch's error does not tell, since the
// codes for that differ between runtimes, and one also means a bad stream. Like a first launch, this may wait for the
// device, and it is hidden for the same reason as `launch`.
[[nodiscard]] _CCCL_VISIBILITY_HIDDEN inline bool can_load(const void* kernel) noexcept
{
  cudaFuncAttributes attributes{};
  return consumed(cudaFuncGetAttributes(&attributes, kernel)) == cudaSuccess;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::runtime

#endif
