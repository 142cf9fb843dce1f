// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Keeps the depth of an allocator's calls from adding up in every kernel's registers.

#pragma once

#include <cuda/__kernel_memory/library.h>
#include <cuda/std/array>

#include <nv/target>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// ptxas takes a call through a pointer to reach every function with that prototype. If one of those led back to the
// call, it could not size the kernel's stack. This keeps the prototypes unlike a program's, and ours must all differ.
struct unusual_parameter
{
  ::cuda::std::array<char, 7> unused;
};

template <auto Function, class Pointer = decltype(Function)>
struct apart;

template <auto Function, class Result, class... Parameters>
struct apart<Function, Result (*)(Parameters...) noexcept>
{
  _CCCL_HOST_DEVICE static Result call(Parameters... arguments, unusual_parameter /*unused*/) noexcept
  {
    return Function(arguments...);
  }
};

// A function that is called by name gets other registers than its callers have in use. One that is called through a
// pointer gets the same ones, and saves them on the stack.
template <auto Function, class... Arguments>
_CCCL_HOST_DEVICE auto call_apart(Arguments&&... arguments) noexcept
{
  auto* function = &apart<Function>::call;
  NV_IF_TARGET(NV_IS_DEVICE, (asm("" : "+l"(function));))
  return function(arguments..., {});
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
