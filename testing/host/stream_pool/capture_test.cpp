// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"

namespace test
{
namespace
{

using Capture = FakeDeviceTest;

TEST_F(Capture, FirstCallOfTheProcessMakesAnAllocationNode)
{
  gpu.begin_capture(stream);
  void* const block = use_once(cuda::mr::default_stream_pool(device.number), stream, kib);
  gpu.end_capture(stream);
  EXPECT_EQ(gpu.describe(block).from, fake::source::graph);
}

TEST_F(Capture, GraphAndCacheNeverShareABlock)
{
  cuda::mr::stream_pool pool{device.number};
  void* const cached = use_once(pool, stream, kib);
  gpu.begin_capture(stream);
  EXPECT_NE(use_once(pool, stream, kib), cached);
  use_once(pool, stream, 100 * kib);
  gpu.end_capture(stream);
  EXPECT_EQ(pool.statistics().cached_bytes, kib);
}

TEST_F(Capture, GraphMemoryFreedAfterTheCaptureStaysOutOfTheCache)
{
  cuda::mr::stream_pool pool{device.number};
  gpu.begin_capture(stream);
  void* const block = pool.allocate(stream, kib);
  gpu.end_capture(stream);
  pool.deallocate(stream, block, kib);
  EXPECT_EQ(pool.statistics().cached_bytes, 0);
}

TEST_F(Capture, TrimGivesBackTheMemoryOfAllocationNodes)
{
  cuda::mr::stream_pool pool{device.number};
  const cuda::mr::stream_pool bystander{device.number};
  gpu.begin_capture(stream);
  use_once(pool, stream, mib);
  gpu.end_capture(stream);
  EXPECT_EQ(bystander.trim(), 0);
  EXPECT_EQ(pool.trim(), mib);
  EXPECT_EQ(device.graph_bytes, 0);
}

using EitherCapture = EitherDeviceTest;
TEST_ON_EITHER_DEVICE(EitherCapture);

TEST_P(EitherCapture, EarlierBlockFreedInACaptureLivesAsLongAsTheGraph)
{
  use_once(pool, stream, kib);
  void* const block = pool.allocate(stream, kib);
  gpu.begin_capture(stream);
  pool.deallocate(stream, block, kib);
  gpu.end_capture(stream);

  const auto take_all_memory = [&] { return use_once(pool, stream, device_bytes); };
  EXPECT_NE(use_once(pool, stream, kib), block);
  EXPECT_THAT(refusal_of(take_all_memory), HasSubstr("out of memory"));
  gpu.destroy_graph(stream);
  EXPECT_EQ(refusal_of(take_all_memory), "no exception");
}

TEST_P(EitherCapture, BlocksLeftToDestroyedGraphsDoNotPileUp)
{
  for (int graphs = 0; graphs < 100; ++graphs)
  {
    leave_to_a_graph(pool, stream, mib);
  }
  EXPECT_LE(device.used_bytes, cache_limit + mib);
}

TEST_P(EitherCapture, GreenContextsBlockIsReleasedAfterItsGraph)
{
  leave_to_a_graph(pool, gpu.add_stream(gpu.add_context(device)), kib);
  EXPECT_EQ(pool.trim(), kib);
}

TEST_P(EitherCapture, OwnContextsBlockIsReleasedAfterItsGraphAndItsWork)
{
  fake::context& own = gpu.add_context(device, fake::context_kind::user);
  leave_to_a_graph(pool, gpu.add_stream(own), kib);
  EXPECT_EQ(pool.trim(), kib);

  cudaStream_t foreign = gpu.add_stream(own);
  for (int graphs = 0; graphs < 100; ++graphs)
  {
    leave_to_a_graph(pool, foreign, mib);
  }
  EXPECT_LE(device.used_bytes, cache_limit + mib);
}

TEST_P(EitherCapture, BlockIsReleasedAfterTheContextThatFreedItAndNotTheOneThatAllocatedIt)
{
  cudaStream_t foreign = gpu.add_stream(gpu.add_context(device, fake::context_kind::user));
  void* const block    = pool.allocate(stream, kib);
  gpu.order(stream, foreign);
  gpu.use(foreign, block);
  gpu.begin_capture(foreign);
  pool.deallocate(foreign, block, kib);
  gpu.end_capture(foreign);
  gpu.destroy_graph(foreign);
  EXPECT_EQ(pool.trim(), kib);
}

TEST_P(EitherCapture, TrimDoesNotMissAGraphThatHasOnlyJustBeenDestroyed)
{
  void* const block = pool.allocate(stream, kib);
  gpu.begin_capture(stream);
  pool.deallocate(stream, block, kib);
  gpu.end_capture(stream);
  gpu.destroy_graph_unannounced(stream);
  EXPECT_EQ(pool.trim(), kib);
}

TEST_P(EitherCapture, NoEagerPathDisturbsAnotherStreamsCapture)
{
  cudaStream_t capturing = new_stream();
  gpu.begin_capture(capturing);
  {
    cuda::mr::stream_pool own{device.number};
    for (int made = 0; made < 100; ++made)
    {
      use_once(own, new_stream(), 128 * kib);
    }
    for (unsigned call = 0; call < 2 * cccl_async::cache::least_fences; ++call)
    {
      use_once(own, stream, kib);
    }
    use_once(own, stream, device_bytes);
    own.deallocate_sync(own.allocate_sync(kib), kib);
  }
  gpu.end_capture(capturing);
  EXPECT_THAT(gpu.take_faults(), ::testing::IsEmpty());
}

} // namespace
} // namespace test
