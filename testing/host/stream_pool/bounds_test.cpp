// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"

#include <vector>

namespace test
{
namespace
{

using Bounds = EitherDeviceTest;
TEST_ON_EITHER_DEVICE(Bounds);

TEST_P(Bounds, TrimGivesBackBusyBlocksAndQueuedFreesOfDestroyedStreams)
{
  const std::size_t events_before = gpu.events.size();
  fill_cache(pool);
  for (unsigned call = 0; call < 2 * cccl_async::cache::least_fences; ++call)
  {
    use_once(pool, stream, kib);
  }
  cudaStream_t passing = new_stream();
  use_once(pool, passing, 100 * mib);
  fake::gpu::destroy_stream(passing);

  const std::size_t reserved = pool.reserved_bytes();
  EXPECT_EQ(pool.trim(), reserved);
  EXPECT_EQ(pool.reserved_bytes(), 0);
  EXPECT_EQ(device.used_bytes, 0);
  EXPECT_EQ(gpu.events.size(), events_before);
}

TEST_P(Bounds, TrimLeavesLiveBlocksAlone)
{
  use_once(pool, stream, kib);
  void* const lent = pool.allocate(stream, kib);
  EXPECT_EQ(pool.trim(), 0);
  gpu.use(stream, lent, kib);
  pool.deallocate(stream, lent, kib);
  EXPECT_EQ(use_once(pool, stream, kib), lent);
}

TEST_P(Bounds, TrimWithNothingBusyDoesNotWait)
{
  if (GetParam())
  {
    fill_cache(pool);
    gpu.finish(device);
  }
  pool.trim();
  EXPECT_EQ(device.used_bytes, 0);
  EXPECT_EQ(device.waits, 0);
}

TEST_P(Bounds, ControlsAndStatisticsLeaveACaptureValid)
{
  fill_cache(pool);
  use_once(pool, new_stream(), 100 * mib);
  gpu.begin_capture(stream);
  pool.trim();
  pool.set_retention(mib);
  pool.reset_peaks();
  EXPECT_EQ(pool.reserved_bytes(), 0);
  gpu.end_capture(stream);
  EXPECT_THAT(gpu.take_faults(), ::testing::IsEmpty());
}

TEST_P(Bounds, RetentionBoundsWhatIsHeldAfterAWait)
{
  for (const std::size_t retention : {64 * mib, 8 * mib, 0 * mib})
  {
    pool.set_retention(retention);
    EXPECT_LE(pool.reserved_bytes(), retention);
    for (std::size_t bytes = kib; bytes <= 256 * mib; bytes *= 2)
    {
      use_once(pool, stream, bytes);
    }
    gpu.finish(stream);
    EXPECT_LE(pool.reserved_bytes(), retention);
    EXPECT_LE(pool.statistics().cached_bytes, retention / 8);
    EXPECT_GE(pool.statistics().cached_bytes, retention / 32);
  }
}

TEST_P(Bounds, HigherRetentionCachesLargerBlocksAndDoesNotWait)
{
  use_once(pool, stream, kib);
  pool.set_retention("50%");
  use_once(pool, stream, 16 * mib);
  EXPECT_EQ(pool.statistics().cached_bytes, 16 * mib + kib);
  EXPECT_EQ(device.waits, 0);
}

TEST_P(Bounds, BlocksAndEventsLevelOffAsStreamsComeAndGo)
{
  const std::size_t events_before = gpu.events.size();
  for (int made = 0; made < 10000; ++made)
  {
    cudaStream_t passing = new_stream();
    use_once(pool, passing, 512);
    gpu.progress(passing);
    fake::gpu::destroy_stream(passing);
  }
  gpu.finish(device);
  EXPECT_LE(device.used_bytes, 512 * (cccl_async::cache::most_bins + 1)); // One is a spare.
  EXPECT_LE(gpu.events.size() - events_before, cccl_async::cache::most_bins);
  EXPECT_EQ(device.live_pools(), GetParam() ? 1 : 0);
}

TEST_P(Bounds, MoreStreamsThanTheCacheHoldsShareItsFinishedBlocks)
{
  std::vector<cudaStream_t> streams(1000);
  std::generate(streams.begin(), streams.end(), [&] { return new_stream(); });
  for (int round = 0; round < 3; ++round)
  {
    for (cudaStream_t next : streams)
    {
      use_once(pool, next, 64 * kib);
      gpu.progress(next);
    }
  }
  EXPECT_EQ(pool.statistics().driver_allocations, cache_limit / (64 * kib));
  EXPECT_EQ(device.waits, 0);
  EXPECT_TRUE(std::none_of(streams.begin(), streams.end(),
                           [](cudaStream_t used) { return fake::gpu::resolve(used).has_used_a_pool; }));
}

TEST_P(Bounds, StreamThatEvictsFinishedBlocksStaysOffTheDriversBooks)
{
  fill_cache(pool);
  gpu.finish(device);
  use_once(pool, stream, kib);
  EXPECT_LT(pool.statistics().cached_bytes, cache_limit);
  EXPECT_FALSE(fake::gpu::resolve(stream).has_used_a_pool);
}

TEST_P(Bounds, BatchesTooLargeForTheCacheReuseTheirOwnQueuedFrees)
{
  std::vector<void*> batch(100);
  for (int round = 0; round < 10; ++round)
  {
    std::generate(batch.begin(), batch.end(), [&] { return pool.allocate(stream, 64 * kib); });
    for (void* block : batch)
    {
      gpu.use(stream, block);
      pool.deallocate(stream, block, 64 * kib);
    }
  }
  EXPECT_EQ(pool.statistics().peak_reserved_bytes, batch.size() * 64 * kib);
}

TEST_P(Bounds, FullCacheHandsOverNoBusyBlock)
{
  fill_cache(pool);
  use_once(pool, stream, largest_cached);
  EXPECT_EQ(pool.statistics().driver_allocations, cache_limit / largest_cached + 1);
}

TEST_P(Bounds, AllocationThatTheDriverDelaysIsOrderedOnItsOwnStream)
{
  device.delays_allocations = true;
  use_once(pool, stream, kib);
  EXPECT_THAT(gpu.take_faults(), ::testing::IsEmpty());
  EXPECT_EQ(device.waits, 0);
  pool.trim();
  EXPECT_EQ(device.used_bytes, 0);
}

class Wrapped : public FakeDeviceTest
{
protected:
  fake::pool& theirs = device.pools.emplace_back(fake::pool{&device, 123, 8 * mib});
};

TEST_F(Wrapped, PoolServesAllocationsAndStaysItsOwners)
{
  {
    auto pool = cuda::mr::stream_pool::wrap(device.number, theirs.handle());
    pool.set_retention(64 * mib);
    EXPECT_EQ(gpu.describe(use_once(pool, stream, kib)).in, &theirs);
    EXPECT_EQ(pool.statistics().path, cuda::mr::stream_pool_path::wrapped_pool);
  }
  EXPECT_EQ(theirs.release_threshold, 123);
  EXPECT_FALSE(theirs.destroyed);
  EXPECT_EQ(theirs.used_bytes, 0);
  EXPECT_EQ(device.pools.size(), 1);
  EXPECT_EQ(device.own_streams, 0);
}

TEST_F(Wrapped, ItsCapIsNotEvadedThroughCudaMalloc)
{
  auto pool = cuda::mr::stream_pool::wrap(device.number, theirs.handle());
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, 16 * mib); }), HasSubstr("out of memory"));
}

TEST_F(Wrapped, NullOrAnotherDevicesPoolIsRefused)
{
  const auto wrapping = [](int number, cudaMemPool_t handle) {
    return refusal_of<std::invalid_argument>([&] { return cuda::mr::stream_pool::wrap(number, handle).device(); });
  };
  EXPECT_THAT(wrapping(device.number, nullptr), HasSubstr("the handle is null"));
  EXPECT_THAT(wrapping(gpu.add_device(device_bytes, true).number, theirs.handle()),
              HasSubstr("cannot write to its memory"));
}

} // namespace
} // namespace test
