// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A stream of a green context of its own.

#pragma once

#include "driver_call.h"

#include <gtest/gtest.h>

#if CUDART_VERSION >= 12050
namespace test
{

class green_stream
{
public:
  // 0 stands for all of the device's multiprocessors.
  explicit green_stream(unsigned multiprocessors = 0)
  {
    CUdevResource all{};
    CUdevResource few{};
    unsigned groups               = 1;
    CUdevResourceDesc description = nullptr;
    static_cast<void>(
      DRIVER_CALL(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM)
      && (multiprocessors == 0
          || DRIVER_CALL(cuDevSmResourceSplitByCount, &few, &groups, &all, nullptr, 0U, multiprocessors))
      && DRIVER_CALL(cuDevResourceGenerateDesc, &description, multiprocessors == 0 ? &all : &few, 1U)
      && DRIVER_CALL(cuGreenCtxCreate, &context_, description, 0, CU_GREEN_CTX_DEFAULT_STREAM)
      && DRIVER_CALL(cuGreenCtxStreamCreate, &stream_, context_, CU_STREAM_NON_BLOCKING, 0));
  }

  ~green_stream()
  {
    if (stream_ != nullptr)
    {
      EXPECT_EQ(cudaStreamDestroy(stream_), cudaSuccess);
      EXPECT_TRUE(DRIVER_CALL(cuGreenCtxDestroy, context_));
    }
  }

  green_stream(const green_stream&)            = delete;
  green_stream& operator=(const green_stream&) = delete;

  // Null if the device has no green contexts.
  [[nodiscard]] cudaStream_t get() const
  {
    return stream_;
  }

private:
  CUgreenCtx context_ = nullptr;
  CUstream stream_    = nullptr;
};

} // namespace test
#endif
