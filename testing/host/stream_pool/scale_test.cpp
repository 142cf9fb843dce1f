// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What holds with very many blocks, very large ones, and very many streams.

#include "fake_device_test.h"
#include "support/threads.h"

#include <random>
#include <vector>

namespace test
{
namespace
{

constexpr std::size_t until_unfenced = cccl_async::cache::least_fences;

class Scale : public EitherDeviceTest
{
protected:
  // Gives how many of the calls recorded a fence.
  std::size_t fences_in(cudaStream_t on, std::size_t calls, std::size_t bytes)
  {
    const std::size_t before = gpu.event_records;
    for (std::size_t call = 0; call < calls; ++call)
    {
      pool.deallocate(on, pool.allocate(on, bytes), bytes);
    }
    return gpu.event_records - before;
  }

  void come_and_go(int streams, std::size_t calls, std::size_t bytes)
  {
    for (int made = 0; made < streams; ++made)
    {
      cudaStream_t passing = new_stream();
      fences_in(passing, calls - 1, bytes);
      use_once(pool, passing, bytes);
      gpu.progress(passing);
      fake::gpu::destroy_stream(passing);
    }
  }
};
TEST_ON_EITHER_DEVICE(Scale);

TEST_P(Scale, ManyLiveBlocksAreReplacedFromTheCacheAndFreedInAnyOrder)
{
  std::vector<void*> live(20000);
  const auto bytes_of = [](std::size_t index) { return std::size_t{512} << (index % 4); };
  std::mt19937 random{std::random_device{}()};
  for (std::size_t index = 0; index < live.size(); ++index)
  {
    live[index] = pool.allocate(stream, bytes_of(index));
  }
  for (int turn = 0; turn < 20000; ++turn)
  {
    const std::size_t index = random() % live.size();
    pool.deallocate(stream, live[index], bytes_of(index));
    live[index] = pool.allocate(stream, bytes_of(index));
  }
  EXPECT_EQ(pool.statistics().driver_allocations, live.size());

  std::shuffle(live.begin(), live.end(), random);
  for (void* block : live)
  {
    pool.deallocate_sync(block, 0);
  }
  EXPECT_EQ(pool.statistics().in_use_bytes, 0);
  EXPECT_EQ(device.used_bytes, 0);
}

TEST_P(Scale, BlockIsFoundWhileAnotherThreadGrowsAndEmptiesTheTable)
{
  std::atomic<bool> done{false};
  const std::string printed = stderr_of([&] {
    on_threads(3, [&](int thread) {
      cudaStream_t own = new_stream();
      while (thread != 0 && !done)
      {
        pool.deallocate(own, pool.allocate(own, kib), kib);
      }
      std::vector<void*> blocks(thread == 0 ? 10000 : 0);
      std::generate(blocks.begin(), blocks.end(), [&] { return pool.allocate(own, 512); });
      std::for_each(blocks.begin(), blocks.end(), [&](void* block) { pool.deallocate_sync(block, 512); });
      done = done || thread == 0;
    });
  });
  EXPECT_EQ(printed, "");
  EXPECT_LE(pool.statistics().misses, 10002);
  EXPECT_EQ(pool.statistics().in_use_bytes, 0);
}

TEST_P(Scale, HotCallWithSeveralBlocksOfOneSizeStopsRecordingFences)
{
  std::size_t before = 0;
  for (std::size_t call = 0; call < 8 * until_unfenced; ++call)
  {
    before = gpu.event_records;
    for (void* block : {pool.allocate(stream, kib * 2), pool.allocate(stream, kib * 2), pool.allocate(stream, kib * 2)})
    {
      pool.deallocate(stream, block, kib * 2);
    }
  }
  EXPECT_EQ(gpu.event_records, before);
}

TEST_P(Scale, HotStreamsThatComeAndGoLevelOffAndLeaveRoomForALaterOne)
{
  constexpr std::size_t calls = until_unfenced + 50;
  come_and_go(1000, calls, 16 * kib);
  const std::size_t early = device.used_bytes;
  come_and_go(500, calls, 16 * kib);
  EXPECT_EQ(device.used_bytes, early);
  EXPECT_LE(early, cache_limit);
  EXPECT_EQ(device.waits, 0);

  EXPECT_LE(fences_in(stream, 2 * calls, 16 * kib), calls + 10);
  EXPECT_EQ(fences_in(stream, calls, 16 * kib), 0);
}

TEST_P(Scale, UnfencedBlockIsGivenToNoOtherStream)
{
  fences_in(stream, 2 * until_unfenced, 64 * kib);
  void* const busy = use_once(pool, stream, 64 * kib);
  for (int made = 0; made < 300; ++made)
  {
    cudaStream_t other = new_stream();
    EXPECT_NE(use_once(pool, other, 64 * kib), busy);
    gpu.progress(other);
  }
}

TEST_P(Scale, StreamGivesUpItsOwnUnfencedBlockOnceThatIsCold)
{
  fences_in(stream, 2 * until_unfenced, 128 * kib);
  void* const cold = use_once(pool, stream, 128 * kib);
  for (int round = 0; round < 3; ++round)
  {
    std::vector<void*> batch(5);
    std::generate(batch.begin(), batch.end(), [&] { return pool.allocate(stream, largest_cached); });
    for (void* block : batch)
    {
      pool.deallocate(stream, block, largest_cached);
      gpu.finish(stream);
    }
  }
  EXPECT_NE(gpu.describe(cold).bytes, 128 * kib);
}

TEST_P(Scale, HotBinOfABusyStreamDoesNotKeepTheWholeCache)
{
  std::vector<void*> batch(cache_limit / (16 * kib));
  std::generate(batch.begin(), batch.end(), [&] { return pool.allocate(stream, 16 * kib); });
  std::for_each(batch.begin(), batch.end(), [&](void* block) { pool.deallocate(stream, block, 16 * kib); });
  for (int call = 0; call < 20; ++call)
  {
    use_once(pool, stream, 16 * kib);
    use_once(pool, stream, largest_cached);
  }
  EXPECT_EQ(pool.statistics().misses, batch.size() + 1);
}

TEST(Fallback, FindsAnotherStreamsFinishedBlockAmongThousandsOfBins)
{
  fake::gpu& gpu       = fake::gpu::instance();
  fake::device& device = gpu.add_device(device_bytes, false);
  const cuda::mr::stream_pool pool{device.number};
  const auto come_and_go = [&](int streams, std::size_t bytes) {
    for (int made = 0; made < streams; ++made)
    {
      cudaStream_t passing = gpu.add_stream(*device.primary);
      pool.deallocate(passing, pool.allocate(passing, bytes), bytes);
      fake::gpu::destroy_stream(passing);
    }
  };
  come_and_go(3000, 512);
  come_and_go(100, largest_cached);
  EXPECT_EQ(pool.statistics().fallbacks, 3002);
  EXPECT_EQ(device.waits, 0);
}

TEST(Fallback, NewStreamsGetBinsInPlaceOfDestroyedOnesWithoutAWait)
{
  fake::gpu& gpu       = fake::gpu::instance();
  fake::device& device = gpu.add_device(device_bytes, false);
  const cuda::mr::stream_pool pool{device.number};
  for (std::size_t made = 0; made < cccl_async::cache::most_bins; ++made)
  {
    cudaStream_t passing = gpu.add_stream(*device.primary);
    pool.deallocate(passing, pool.allocate(passing, 512), 512);
    fake::gpu::destroy_stream(passing);
  }
  std::vector<cudaStream_t> lasting(20);
  std::generate(lasting.begin(), lasting.end(), [&] { return gpu.add_stream(*device.primary); });
  for (int round = 0; round < 3; ++round)
  {
    for (cudaStream_t each : lasting)
    {
      pool.deallocate(each, pool.allocate(each, 2048), 2048);
    }
  }
  EXPECT_EQ(pool.statistics().hits, 2 * lasting.size());
  EXPECT_EQ(device.waits, 0);
}

using Retention = FakeDeviceTest;

TEST_F(Retention, CountsIdleBytesAndNotLiveOnes)
{
  cuda::mr::stream_pool pool{device.number};
  const std::size_t retention = pool.settings().retention;
  void* const vector          = pool.allocate(stream, 8 * retention);
  use_once(pool, stream, retention / 2);
  gpu.finish(stream);
  EXPECT_EQ(pool.reserved_bytes(), (8 * retention) + (retention / 2));

  use_once(pool, stream, 4 * retention);
  gpu.finish(stream);
  EXPECT_EQ(pool.reserved_bytes(), 9 * retention);

  pool.deallocate(stream, vector, 8 * retention);
  gpu.finish(stream);
  EXPECT_EQ(pool.reserved_bytes(), retention);
}

TEST_F(Retention, FallsBackOnceAGraphHasLetGoOfALargeBlock)
{
  cuda::mr::stream_pool pool{device.number};
  fill_cache(pool);
  gpu.finish(device);
  leave_to_a_graph(pool, stream, 256 * mib);
  void* const handed_over = pool.allocate(stream, largest_cached);
  EXPECT_LE(device.pools.back().release_threshold, pool.settings().retention + largest_cached);
  pool.deallocate(stream, handed_over, largest_cached);
}

TEST_F(Retention, WithoutBoundStaysSoBesideLiveBlocks)
{
  cuda::mr::stream_pool pool{device.number};
  pool.set_retention(SIZE_MAX);
  pool.set_caching(false);
  void* const live = pool.allocate(stream, mib);
  EXPECT_EQ(device.pools.back().release_threshold, SIZE_MAX);
  pool.deallocate(stream, live, mib);
}

} // namespace
} // namespace test
