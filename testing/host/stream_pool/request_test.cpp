// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"

namespace test
{
namespace
{

using Request = EitherDeviceTest;
TEST_ON_EITHER_DEVICE(Request);

TEST_P(Request, ZeroBytesGiveNullWhichCanBeFreed)
{
  use_once(pool, stream, kib);
  EXPECT_EQ(pool.allocate(stream, 0), nullptr);
  EXPECT_EQ(pool.allocate_sync(0), nullptr);
  pool.deallocate(stream, nullptr, 0);
  pool.deallocate_sync(nullptr, 0);
}

TEST_P(Request, EveryAlignmentIsMetColdAndWarm)
{
  for (std::size_t alignment = 1; alignment <= 2 * mib; alignment *= 2)
  {
    for (int call = 0; call < 2; ++call)
    {
      void* const block = pool.allocate(stream, 1000, alignment);
      EXPECT_TRUE(is_aligned(block, alignment)) << alignment;
      gpu.use(stream, block, 1000);
      pool.deallocate(stream, block, 1000, alignment);
    }
  }
}

TEST_P(Request, LargeCachedBlockOfADriverPoolBeginsAPage)
{

  pool.set_retention(2 * gib);
  for (std::size_t bytes = 17 * mib; bytes < 40 * mib; bytes += 5 * mib)
  {
    void* const block = pool.allocate(stream, bytes);
    EXPECT_TRUE(is_aligned(block, GetParam() ? 4096 : 256)) << bytes;
    gpu.use(stream, block, bytes);
    pool.deallocate(stream, block, bytes);
  }
}

TEST_P(Request, LargeBlocksThatJustFillTheCacheAllStayInIt)
{
  pool.set_retention(gib);
  for (int round = 0; round < 3; ++round)
  {
    std::array<void*, 4> blocks{};
    std::generate(blocks.begin(), blocks.end(), [&] { return pool.allocate(stream, 32 * mib); });
    std::for_each(blocks.begin(), blocks.end(), [&](void* each) { pool.deallocate(stream, each, 32 * mib); });
  }
  EXPECT_EQ(pool.statistics().driver_allocations, 4U);
}

TEST_P(Request, PaddingCountsAgainstTheCachesBound)
{
  for (int made = 0; made < 20; ++made)
  {
    cudaStream_t passing = new_stream();
    pool.deallocate(passing, pool.allocate(passing, kib, mib), kib, mib);
  }
  gpu.finish(device);
  EXPECT_LE(device.used_bytes, cache_limit);
}

TEST_P(Request, AlignmentMustBeAPowerOfTwo)
{
  use_once(pool, stream, kib);
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, kib, 48); }), HasSubstr("48, is not a power of two"));
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, kib, 0); }), HasSubstr("0, is not a power of two"));
}

TEST_P(Request, HugeSizeDoesNotWrap)
{
  use_once(pool, stream, kib);
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, SIZE_MAX - 100, 4096); }), HasSubstr("overflows"));
}

TEST_P(Request, ExhaustionSaysWhatWasAskedAndWhatWasFree)
{
  void* const hog = pool.allocate(stream, 768 * mib);
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, 512 * mib); }),
              HasSubstr("cannot allocate 512.0 MiB of memory on device " + std::to_string(device.number)
                        + " (256.0 MiB free, pool holds 768.0 MiB)"));
  pool.deallocate(stream, hog, 768 * mib);
}

TEST_P(Request, IdleAndQueuedMemoryIsGivenUpBeforeRefusing)
{
  use_once(pool, new_stream(), largest_cached);
  use_once(pool, new_stream(), 100 * mib);
  EXPECT_NE(use_once(pool, stream, device_bytes), nullptr);
}

TEST_P(Request, QueuedFreeIsWaitedForOnADeviceWithNoByteLeft)
{
  use_once(pool, new_stream(), device_bytes);
  EXPECT_NE(use_once(pool, stream, kib), nullptr);
}

TEST_P(Request, ImpossibleSizeLeavesTheCacheAloneAndDoesNotWait)
{
  use_once(pool, stream, kib);
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, 2 * device_bytes); }), HasSubstr("2.0 GiB"));
  EXPECT_EQ(pool.statistics().cached_bytes, kib);
  EXPECT_EQ(device.waits, 0);
}

TEST_P(Request, StreamOfAnotherDeviceIsRefused)
{
  cudaStream_t foreign = gpu.add_stream(*gpu.add_device(device_bytes, true).primary);
  EXPECT_THAT(refusal_of([&] { return pool.allocate(foreign, kib); }), HasSubstr("another device"));
}

TEST_P(Request, MissingDeviceIsRefused)
{
  EXPECT_THAT(refusal_of([] { return cuda::mr::stream_pool{255}.device(); }), HasSubstr("pool on device 255"));
  EXPECT_THAT(refusal_of([] { return cuda::mr::default_stream_pool(-1).device(); }), HasSubstr("pool on device -1"));
}

TEST_P(Request, BothSpellingsAndBothOrdersFreeEachOthersMemory)
{
  const cuda::mr::stream_pool_ref ref = pool;
  ref.deallocate(stream, pool.allocate_async(2 * mib, 256, stream), 2 * mib, 256);
  ref.deallocate_async(pool.allocate(stream, 2 * mib, 256), 2 * mib, 256, stream);
  ref.deallocate(stream, pool.allocate_sync(2 * mib), 2 * mib);
  ref.deallocate(pool.allocate(2 * mib, 256), 2 * mib, 256);
  gpu.finish(stream);
  EXPECT_EQ(device.used_bytes, 0);
  EXPECT_TRUE(ref == pool);
  EXPECT_TRUE(ref != cuda::mr::default_stream_pool(device.number));
}

TEST_P(Request, SecondFreeIsReportedAndIgnored)
{
  void* const block = use_once(pool, stream, kib);
  EXPECT_THAT(stderr_of([&] { pool.deallocate(stream, block, kib); }), HasSubstr("freed twice"));
  EXPECT_EQ(pool.statistics().cached_bytes, kib);
}

TEST_P(Request, ForeignAddressIsReportedAndIgnored)
{
  int not_ours = 0;
  EXPECT_THAT(stderr_of([&] { pool.deallocate(stream, &not_ours, sizeof not_ours); }),
              HasSubstr("is not in use from this pool"));
}

} // namespace
} // namespace test
