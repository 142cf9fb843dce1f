// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"

#include <cstdlib>

namespace test
{
namespace
{

class Mode : public FakeDeviceTest
{
protected:
  ~Mode() override
  {
    unsetenv("CCCL_ASYNC_MODE");
  }

  bool uses_driver_pool_with(const char* value)
  {
    setenv("CCCL_ASYNC_MODE", value, 1);
    return cuda::mr::stream_pool{device.number}.statistics().uses_driver_pool;
  }
};

TEST_F(Mode, EachDeviceChoosesForItself)
{
  fake::device& without = gpu.add_device(device_bytes, false);
  cuda::mr::stream_pool first{device.number};
  cuda::mr::stream_pool second{without.number};

  EXPECT_EQ(gpu.describe(use_once(first, stream, kib)).from, fake::source::pool);
  EXPECT_EQ(gpu.describe(use_once(second, gpu.add_stream(*without.primary), kib)).from, fake::source::cuda_malloc);
  EXPECT_TRUE(first.statistics().uses_driver_pool);
  EXPECT_FALSE(second.statistics().uses_driver_pool);
}

TEST_F(Mode, DriverPoolRetainsAThirtySecondOfTheDevice)
{
  const cuda::mr::stream_pool pool{device.number};
  EXPECT_EQ(device.release_threshold, device_bytes / 32);
}

TEST_F(Mode, SyncIsReadAsPeopleTypeIt)
{
  for (const char* value : {"sync", "SYNC", " Sync\t", "sync\r\n", "\"sync\"", "'sync'"})
  {
    EXPECT_FALSE(uses_driver_pool_with(value)) << value;
  }
}

TEST_F(Mode, AutoAndEmptyAreQuiet)
{
  ::testing::internal::CaptureStderr();
  for (const char* value : {"auto", "AUTO ", "", " "})
  {
    EXPECT_TRUE(uses_driver_pool_with(value)) << value;
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST_F(Mode, UnknownValueIsNamedWithTheAcceptedOnes)
{
  ::testing::internal::CaptureStderr();
  EXPECT_TRUE(uses_driver_pool_with("synch"));
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              HasSubstr(R"(CCCL_ASYNC_MODE is "synch", but must be "auto" or "sync")"));
}

TEST_F(Mode, ChoiceOutlastsAChangeOfTheVariable)
{
  cuda::mr::stream_pool pool{device.number};
  void* const block = pool.allocate(stream, 2 * mib);
  setenv("CCCL_ASYNC_MODE", "sync", 1);
  pool.deallocate(stream, block, 2 * mib);
  EXPECT_EQ(gpu.describe(use_once(pool, stream, kib)).from, fake::source::pool);
  EXPECT_EQ(device.waits, 0);
}

TEST_F(Mode, FallbackRefusesCaptureEvenWithAWarmCache)
{
  setenv("CCCL_ASYNC_MODE", "sync", 1);
  cuda::mr::stream_pool pool{device.number};
  use_once(pool, stream, kib);
  gpu.begin_capture(stream);
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, kib); }), HasSubstr("capturing stream needs memory pools"));
  gpu.end_capture(stream);
}

} // namespace
} // namespace test
