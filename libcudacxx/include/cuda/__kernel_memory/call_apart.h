// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Keeps the depth of an allocator's calls from adding up in every kernel's registers.

#pragma once

#include <cuda/__kernel_memory/library.h>

#include <nv/target>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// ptxas gives a function that is called by name other registers than its callers have in use. One that is called
// through a pointer gets the same ones, and saves them on the stack.
template <auto Function, class... Arguments>
_CCCL_HOST_DEVICE auto call_apart(Arguments&&... arguments) noexcept
{
  auto* function = Function;
  NV_IF_TARGET(NV_IS_DEVICE, (asm("" : "+l"(function));))
  return function(arguments...);
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
