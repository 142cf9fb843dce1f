// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The fixture of tests that need a GPU. Without one they are skipped.

#pragma once

#include "check.h"
#include "gate.h"
#include "handles.h"
#include "support/refusal.h"
#include "support/sizes.h"

#include <cuda/stream_pool>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

namespace test
{

using ::testing::HasSubstr;

// Whether these tests were built with the per-thread default stream.
inline constexpr bool per_thread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT;

inline cudaStream_t default_handle()
{
  return per_thread ? cudaStreamPerThread : cudaStreamLegacy;
}

inline int device_count()
{
  int devices = 0;
  return cudaGetDeviceCount(&devices) == cudaSuccess ? devices : 0;
}

inline cuda::mr::stream_pool& default_pool()
{
  return cuda::mr::default_stream_pool(0);
}

inline std::size_t driver_allocations()
{
  return default_pool().statistics().driver_allocations;
}

// Asks the driver and the environment, so that it neither makes nor trusts our pool.
inline bool pools_expected()
{
  int supported = 0;
  check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, 0));
  const char* const mode = std::getenv("CCCL_ASYNC_MODE");
  return supported != 0 && (mode == nullptr || std::string{mode} != "sync");
}

class GpuTest : public ::testing::Test
{
protected:
  void SetUp() override
  {
    if (device_count() == 0)
    {
      GTEST_SKIP() << "no GPU";
    }
    ::testing::GTEST_FLAG(death_test_style) = "threadsafe";
    owner_                                  = make_stream();
    stream                                  = owner_.get();
  }

  void TearDown() override
  {
    if (owner_)
    {
      EXPECT_EQ(cudaGetLastError(), cudaSuccess);
      EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    }
  }

  cudaStream_t stream = nullptr;

private:
  stream_owner owner_{nullptr, &cudaStreamDestroy};
};

// For promises that the fallback does not make.
class GpuWithPoolsTest : public GpuTest
{
protected:
  void SetUp() override
  {
    GpuTest::SetUp();
    if (!IsSkipped() && !pools_expected())
    {
      GTEST_SKIP() << "no memory pools";
    }
  }
};

// Set by ci/sanitize. The tool takes memory and time of its own, and gives each test a process.
inline bool under_a_tool()
{
  return std::getenv("CCCL_ASYNC_TEST_UNDER_TOOL") != nullptr;
}

// Runs `passes()` in a process of its own, which has made no pool yet, and expects true and a clean exit.
template <class Passes>
void expect_in_new_process(Passes passes)
{
  if (under_a_tool())
  {
    std::exit(passes() ? 0 : 1);
  }
  EXPECT_EXIT(std::exit(passes() ? 0 : 1), ::testing::ExitedWithCode(0), "");
}

} // namespace test
