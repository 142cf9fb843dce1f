// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Calls the driver without linking it.

#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#if CUDART_VERSION >= 12050
namespace test
{

template <class Function, class... Args>
bool driver_call(const char* name, Args... args)
{
  void* address = nullptr;
  return cudaGetDriverEntryPointByVersion(name, &address, 12050, cudaEnableDefault) == cudaSuccess && address != nullptr
         && reinterpret_cast<Function*>(address)(args...) == CUDA_SUCCESS;
}

#  define DRIVER_CALL(function, ...) driver_call<decltype(function)>(#function, __VA_ARGS__)

} // namespace test
#endif
