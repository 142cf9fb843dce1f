// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A context from cuCtxCreate.

#pragma once

#include "check.h"
#include "driver_call.h"

#include <gtest/gtest.h>

#include <stdexcept>

#if CUDART_VERSION >= 12050
namespace test
{

// Current from its creation.
class own_context
{
public:
  own_context()
  {
    void* create = nullptr;
    check(cudaGetDriverEntryPointByVersion("cuCtxCreate", &create, 3020, cudaEnableDefault));
    if (reinterpret_cast<CUresult (*)(CUcontext*, unsigned, CUdevice)>(create)(&handle_, 0, 0) != CUDA_SUCCESS)
    {
      throw std::runtime_error{"no context could be made"};
    }
  }

  ~own_context()
  {
    EXPECT_TRUE(DRIVER_CALL(cuCtxDestroy, handle_));
  }

  own_context(const own_context&)            = delete;
  own_context& operator=(const own_context&) = delete;

  void enter() const
  {
    EXPECT_TRUE(DRIVER_CALL(cuCtxPushCurrent, handle_));
  }

  static void step_out()
  {
    CUcontext popped = nullptr;
    EXPECT_TRUE(DRIVER_CALL(cuCtxPopCurrent, &popped));
  }

private:
  CUcontext handle_ = nullptr;
};

} // namespace test
#endif
