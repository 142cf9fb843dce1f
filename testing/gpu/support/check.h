// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Turns a CUDA error in a test's own calls into an exception, which fails the test.

#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace test
{

inline void check(cudaError_t status, const char* file = __builtin_FILE(), int line = __builtin_LINE())
{
  if (status != cudaSuccess)
  {
    throw std::runtime_error(std::string{file} + ":" + std::to_string(line) + ": " + cudaGetErrorString(status));
  }
}

} // namespace test
