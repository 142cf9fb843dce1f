// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"
#include "support/environment.h"

namespace test
{
namespace
{

using cuda::mr::stream_pool;
using cuda::mr::stream_pool_path;
using ::testing::AllOf;

class Settings : public FakeDeviceTest
{
protected:
  // Those of a pool that is made with the variable set. What it prints goes to `printed`.
  stream_pool::settings_type with(const char* variable, const char* value)
  {
    const scoped_variable set{variable, value};
    stream_pool::settings_type settings;
    printed = stderr_of([&] { settings = stream_pool{device.number}.settings(); });
    return settings;
  }

  std::string printed;
};

TEST_F(Settings, EachDeviceChoosesItsPathAndSaysWhy)
{
  fake::device& without = gpu.add_device(device_bytes, false);
  stream_pool first{device.number};
  stream_pool second{without.number};

  EXPECT_EQ(gpu.describe(use_once(first, stream, kib)).from, fake::source::pool);
  EXPECT_EQ(gpu.describe(use_once(second, gpu.add_stream(*without.primary), kib)).from, fake::source::cuda_malloc);
  EXPECT_TRUE(first.statistics().uses_driver_pool);
  EXPECT_EQ(first.statistics().path, stream_pool_path::driver_pool);
  EXPECT_FALSE(second.statistics().uses_driver_pool);
  EXPECT_EQ(second.statistics().path, stream_pool_path::no_pool_support);
  EXPECT_THAT(second.statistics().path_reason, HasSubstr("the device has no memory pools"));
}

TEST_F(Settings, PoolThatTheDriverRefusesMeansTheFallback)
{
  const scoped_variable sync{"CCCL_ASYNC_MODE", "sync"};
  stream_pool late{device.number};
  gpu.fail_after(3, cudaErrorNotSupported);
  late.set_fallback(false);
  EXPECT_EQ(late.statistics().path, stream_pool_path::pool_creation_failed);
  EXPECT_EQ(gpu.describe(use_once(late, stream, kib)).from, fake::source::cuda_malloc);

  late.set_strict(false);
  late.set_retention(mib);
  EXPECT_EQ(late.statistics().path, stream_pool_path::pool_creation_failed);
  late.set_fallback(false);
  EXPECT_EQ(late.statistics().path, stream_pool_path::driver_pool);
}

TEST_F(Settings, DriverPoolRetainsAThirtySecondOfTheDevice)
{
  const stream_pool pool{device.number};
  EXPECT_EQ(device.pools.back().release_threshold, device_bytes / 32);
}

TEST_F(Settings, SyncIsReadAsPeopleTypeIt)
{
  for (const char* value : {"sync", "SYNC", " Sync\t", "sync\r\n", "\"sync\"", "'sync'"})
  {
    EXPECT_TRUE(with("CCCL_ASYNC_MODE", value).fallback) << value;
  }
  EXPECT_EQ(device.pools.size(), 0);
}

TEST_F(Settings, AutoAndEmptyAreQuiet)
{
  for (const char* value : {"auto", "AUTO ", "", " "})
  {
    EXPECT_FALSE(with("CCCL_ASYNC_MODE", value).fallback) << value;
    EXPECT_EQ(printed, "");
  }
}

TEST_F(Settings, UnknownModeIsNamedWithTheAcceptedOnes)
{
  EXPECT_FALSE(with("CCCL_ASYNC_MODE", "synch").fallback);
  EXPECT_THAT(printed, HasSubstr(R"(CCCL_ASYNC_MODE is "synch", but must be "auto" or "sync")"));
}

TEST_F(Settings, SwitchesAreReadAsPeopleTypeThem)
{
  for (const char* on : {"1", "on", "TRUE", " Yes\r\n"})
  {
    EXPECT_TRUE(with("CCCL_ASYNC_STRICT", on).strict) << on;
    EXPECT_TRUE(with("CCCL_ASYNC_LOG", on).logging) << on;
    EXPECT_TRUE(with("CCCL_ASYNC_CACHE", on).caching) << on;
    EXPECT_EQ(printed, "");
  }
  for (const char* off : {"0", "Off", "false", "'no'"})
  {
    EXPECT_FALSE(with("CCCL_ASYNC_CACHE", off).caching) << off;
    EXPECT_FALSE(with("CCCL_ASYNC_STRICT", off).strict) << off;
    EXPECT_EQ(printed, "");
  }
}

TEST_F(Settings, UnknownSwitchIsNamedWithTheAcceptedForms)
{
  EXPECT_TRUE(with("CCCL_ASYNC_CACHE", "of").caching);
  EXPECT_THAT(printed, AllOf(HasSubstr(R"(CCCL_ASYNC_CACHE is "of")"), HasSubstr("0, off, false or no")));
}

TEST_F(Settings, SizesAreReadAsPeopleTypeThem)
{
  const std::vector<std::pair<const char*, std::size_t>> sizes{{"512M", 512 * mib},
                                                               {"512 MiB", 512 * mib},
                                                               {"512Mi", 512 * mib},
                                                               {"512mb", 512 * mib},
                                                               {"2g", 2 * gib},
                                                               {"1.5GB", 1536 * mib},
                                                               {".5 G", 512 * mib},
                                                               {"64k", 64 * kib},
                                                               {"1T", 1024 * gib},
                                                               {"4096", 4096},
                                                               {"4096 bytes", 4096},
                                                               {"0", 0},
                                                               {"0.0", 0},
                                                               {"10%", device_bytes / 10},
                                                               {"12.5 %", device_bytes / 8},
                                                               {"100%", device_bytes},
                                                               {"\t\"2 GiB\" \r\n", 2 * gib},
                                                               {"2\xC2\xA0GiB", 2 * gib}};
  const stream_pool pool{device.number};
  for (const auto& [text, bytes] : sizes)
  {
    EXPECT_EQ(with("CCCL_ASYNC_RETENTION", text).retention, bytes) << text;
    EXPECT_EQ(printed, "");
    pool.set_retention(text);
    EXPECT_EQ(pool.settings().retention, bytes) << text;
  }
}

TEST_F(Settings, UnreadableSizeIsNamedWithTheAcceptedForms)
{
  const stream_pool pool{device.number};
  const std::string endless(400, '9');
  for (const char* text : {"lots", "G", ".", "-1G", "1,5G", "1.2.3M", "0.5", "1e9", "0x10", "512 MiBs", "1G 2M",
                           "1 024", "101%", "%", "9999999999T", endless.c_str()})
  {
    EXPECT_EQ(with("CCCL_ASYNC_RETENTION", text).retention, device_bytes / 32) << text;
    EXPECT_THAT(printed, AllOf(HasSubstr("CCCL_ASYNC_RETENTION is \"" + std::string{text} + '"'), HasSubstr("512 MiB"),
                               HasSubstr("10%")));
    EXPECT_THAT(refusal_of<std::invalid_argument>([&] { pool.set_retention(text); }), HasSubstr("10%")) << text;
  }
  EXPECT_EQ(pool.settings().retention, device_bytes / 32);
}

TEST_F(Settings, ChoiceOutlastsAChangeOfTheVariable)
{
  stream_pool pool{device.number};
  void* const block = pool.allocate(stream, 2 * mib);
  const scoped_variable sync{"CCCL_ASYNC_MODE", "sync"};
  pool.deallocate(stream, block, 2 * mib);
  EXPECT_EQ(gpu.describe(use_once(pool, stream, kib)).from, fake::source::pool);
  EXPECT_EQ(device.waits, 0);
}

TEST_F(Settings, BlocksAreFreedAsTheyWereAllocatedWhateverHasChanged)
{
  stream_pool pool{device.number};
  void* const pooled = pool.allocate(stream, 2 * mib);
  pool.set_fallback(true);
  EXPECT_EQ(pool.statistics().path, stream_pool_path::fallback_requested);
  void* const plain = pool.allocate(stream, 2 * mib);
  EXPECT_EQ(gpu.describe(plain).from, fake::source::cuda_malloc);
  pool.deallocate(stream, pooled, 2 * mib);
  pool.set_fallback(false);
  pool.deallocate(stream, plain, 2 * mib);
  EXPECT_EQ(device.used_bytes, 0);
  EXPECT_EQ(device.pools.size(), 1);
}

TEST_F(Settings, ChangeThatCudaRefusesThrowsAndChangesNothing)
{
  const stream_pool pool{device.number};
  gpu.fail_after(2, cudaErrorUnknown);
  EXPECT_THAT(refusal_of<std::runtime_error>([&] { pool.set_retention(mib); }), HasSubstr("unknown error"));
  EXPECT_EQ(pool.settings().retention, device_bytes / 32);
}

TEST_F(Settings, FallbackRefusesCaptureEvenWithAWarmCache)
{
  stream_pool pool{device.number};
  pool.set_fallback(true);
  use_once(pool, stream, kib);
  gpu.begin_capture(stream);
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, kib); }), HasSubstr("capturing stream needs memory pools"));
  gpu.end_capture(stream);
}

TEST_F(Settings, WithoutTheCacheTheDriverSeesEveryBlockWithItsTrueSize)
{
  stream_pool pool{device.number};
  use_once(pool, stream, kib);
  void* const lent = pool.allocate(stream, kib);
  pool.set_caching(false);
  pool.deallocate(stream, lent, kib);
  EXPECT_EQ(gpu.describe(use_once(pool, stream, 1000)).bytes, 1000);
  gpu.finish(stream);
  EXPECT_EQ(device.used_bytes, 0);

  pool.set_caching(true);
  use_once(pool, stream, kib);
  EXPECT_EQ(pool.statistics().cached_bytes, kib);
}

TEST_F(Settings, LogAndRangesShowSlowPathsAndNoWarmCall)
{
  stream_pool pool{device.number};
  EXPECT_EQ(stderr_of([&] { use_once(pool, stream, kib); }), "");
  EXPECT_EQ(fake::ranges().names.back(), "allocation from the driver pool");

  pool.set_logging(true);
  fake::ranges().names.clear();
  EXPECT_EQ(stderr_of([&] { use_once(pool, stream, kib); }), "");
  EXPECT_THAT(fake::ranges().names, ::testing::IsEmpty());
  EXPECT_EQ(stderr_of([&] { use_once(pool, stream, mib); }),
            "cccl-async: device " + std::to_string(device.number) + ": allocation from the driver pool, 1.0 MiB\n");
  EXPECT_THAT(stderr_of([&] { use_once(pool, stream, device_bytes); }),
              AllOf(HasSubstr("out of memory"), HasSubstr("wait for the device")));
}

} // namespace
} // namespace test
