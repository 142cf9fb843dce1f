// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"

#include <set>
#include <vector>

namespace test
{
namespace
{

using Reuse = EitherDeviceTest;
TEST_ON_EITHER_DEVICE(Reuse);

TEST_P(Reuse, WarmLoopMakesNoDriverAllocationAndNeverWaits)
{
  use_once(pool, stream, 4 * kib);
  use_once(pool, stream, 100 * kib);
  for (int call = 0; call < 1000; ++call)
  {
    use_once(pool, stream, call % 2 == 0 ? 4 * kib : 100 * kib);
  }
  EXPECT_EQ(pool.statistics().driver_allocations, 2);
  EXPECT_EQ(device.waits, 0);
}

TEST_P(Reuse, SlightlyLargerRequestHits)
{
  EXPECT_EQ(use_once(pool, stream, 100 * kib), use_once(pool, stream, 100 * kib + 100));
}

TEST_P(Reuse, SmallRequestDoesNotTieUpLargeBlock)
{
  void* const large = use_once(pool, stream, 512 * kib);
  EXPECT_NE(use_once(pool, stream, kib), large);
}

TEST_P(Reuse, BlockInUseIsNotLentAgain)
{
  use_once(pool, stream, kib);
  void* const first  = pool.allocate(stream, kib);
  void* const second = pool.allocate(stream, kib);
  EXPECT_NE(first, second);
  pool.deallocate(stream, first, kib);
  pool.deallocate(stream, second, kib);
}

TEST_P(Reuse, NoOtherStreamGetsABusyBlock)
{
  std::set<void*> blocks;
  constexpr std::size_t streams = 600; // More than the cache has sets.
  for (std::size_t made = 0; made < streams; ++made)
  {
    blocks.insert(use_once(pool, new_stream(), kib));
  }
  EXPECT_EQ(blocks.size(), streams);
}

TEST_P(Reuse, BlockBelongsToTheStreamThatFreedIt)
{
  cudaStream_t other = new_stream();
  use_once(pool, stream, kib);
  void* const block = pool.allocate(stream, kib);
  gpu.finish(stream);
  gpu.use(other, block);
  pool.deallocate(other, block, kib);

  EXPECT_NE(use_once(pool, stream, kib), block);
  EXPECT_EQ(use_once(pool, other, kib), block);
}

TEST_P(Reuse, LargeBlocksBypassTheCache)
{
  use_once(pool, stream, largest_cached + 1);
  gpu.finish(stream);
  EXPECT_EQ(pool.statistics().cached_bytes, 0);
  EXPECT_EQ(device.used_bytes, 0);
}

TEST_P(Reuse, CacheStaysBoundedWhileDestroyedStreamsStillRun)
{
  for (int made = 0; made < 300; ++made)
  {
    cudaStream_t passing = new_stream();
    use_once(pool, passing, 64 * kib);
    fake::gpu::destroy_stream(passing);
  }
  gpu.finish(device);
  EXPECT_LE(device.used_bytes, cache_limit);
}

TEST_P(Reuse, NewStreamDisplacesTheBlocksOfFinishedOnes)
{
  for (int made = 0; made < 100; ++made)
  {
    use_once(pool, new_stream(), 64 * kib);
  }
  gpu.finish(device);
  use_once(pool, stream, largest_cached);
  const std::size_t before = pool.statistics().driver_allocations;
  use_once(pool, stream, largest_cached);
  EXPECT_EQ(pool.statistics().driver_allocations, before);
}

TEST_P(Reuse, OftenReusedBlockIsNotEvictedWhileBusy)
{
  for (unsigned call = 0; call < 2 * cccl_async::cache::least_fences; ++call)
  {
    gpu.finish(stream);
    use_once(pool, stream, kib);
  }
  void* const hot = use_once(pool, stream, kib);
  for (int made = 0; made < 200; ++made)
  {
    cudaStream_t other = new_stream();
    use_once(pool, other, 256 * kib);
    gpu.finish(other);
  }
  EXPECT_TRUE(!GetParam() || gpu.describe(hot).owner != nullptr);
}

TEST_P(Reuse, LongLivedBlocksDoNotClogTheCache)
{
  std::vector<void*> kept;
  for (int made = 0; made < 40; ++made)
  {
    use_once(pool, stream, 8 * kib);
    kept.push_back(pool.allocate(stream, 8 * kib));
  }
  use_once(pool, stream, 100 * kib);
  const std::size_t before = pool.statistics().driver_allocations;
  use_once(pool, stream, 100 * kib);
  EXPECT_EQ(pool.statistics().driver_allocations, before);
  for (void* block : kept)
  {
    pool.deallocate(stream, block, 8 * kib);
  }
}

TEST_P(Reuse, DestroyingAPoolReturnsAllItsMemory)
{
  {
    cuda::mr::stream_pool own{device.number};
    for (unsigned call = 0; call < 2 * cccl_async::cache::least_fences; ++call)
    {
      use_once(own, stream, kib);
    }
    use_once(own, new_stream(), 100 * kib);
  }
  EXPECT_EQ(device.used_bytes, 0);
  EXPECT_EQ(device.live_pools(), GetParam() ? 1 : 0); // The fixture's.
}

TEST_P(Reuse, OtherContextsGoStraightToTheDriver)
{
  cudaStream_t green = gpu.add_stream(gpu.add_context(device));
  use_once(pool, green, kib);
  gpu.finish(green);
  EXPECT_EQ(device.used_bytes, 0);
}

TEST_P(Reuse, PoolWorksAfterADeviceReset)
{
  use_once(pool, stream, kib);
  void* const outlives_reset = pool.allocate(stream, 64 * kib);
  gpu.reset(device);

  cudaStream_t fresh = new_stream();
  pool.deallocate(fresh, outlives_reset, 64 * kib);
  EXPECT_EQ(use_once(pool, fresh, 64 * kib), use_once(pool, fresh, 64 * kib));
  gpu.finish(device);
  EXPECT_EQ(device.used_bytes, 64 * kib);
}

} // namespace
} // namespace test
