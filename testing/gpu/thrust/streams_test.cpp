// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Calls on streams that are destroyed, of green contexts, or of other devices.

#include "algorithms.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/green_stream.h"
#include "gpu/support/memory.h"

#include <thread>

#include <optional>

namespace test
{
namespace
{

constexpr std::size_t count = 100000;

using Streams = GpuTest;

TEST_F(Streams, DestroyedWithWorkQueuedLeaveTheirHandlesHeirsRightResults)
{
  const keys first{count, 1};
  const keys second{count, 2};
  sort(stream, keys{count});
  for (int round = 0; round < 3; ++round)
  {
    first.restore();
    second.restore();
    stream_owner doomed = make_stream();
    const gate held{stream, gate::brief};
    order_streams(stream, doomed.get());
    sort(doomed.get(), first);
    doomed.reset();

    const stream_owner heir = make_stream();
    order_streams(stream, heir.get()); // So that both start at once.
    sort(heir.get(), second);
    EXPECT_TRUE(first.are_sorted());
    EXPECT_TRUE(second.are_sorted());
  }
}

TEST_F(Streams, OfTwoDevicesUseTheirOwnPools)
{
  if (device_count() < 2)
  {
    GTEST_SKIP() << "one device";
  }
  check(cudaSetDevice(1));
  const stream_owner theirs = make_stream();
  const std::size_t ours    = driver_allocations();
  {
    const keys data{count};
    sort(theirs.get(), data);
    EXPECT_TRUE(data.are_sorted());
  }
  check(cudaSetDevice(0));
  EXPECT_EQ(driver_allocations(), ours);
  EXPECT_GT(cuda::mr::default_stream_pool(1).statistics().driver_allocations, 0);
  EXPECT_THAT(refusal_of([&] { return default_pool().allocate(theirs.get(), kib); }), HasSubstr("another device"));
}

#if CUDART_VERSION >= 12050
class GreenContext : public GpuTest
{
protected:
  void SetUp() override
  {
    GpuTest::SetUp();
    green = IsSkipped() ? nullptr : context.emplace().get();
    if (!IsSkipped() && green == nullptr)
    {
      GTEST_SKIP() << "no green contexts";
    }
  }

  void TearDown() override
  {
    if (green != nullptr)
    {
      context.reset();
      const keys data{count};
      sort(stream, data);
      EXPECT_TRUE(data.are_sorted());
      EXPECT_TRUE(sums_right(stream, data));
    }
    GpuTest::TearDown();
  }

  std::optional<green_stream> context;
  cudaStream_t green = nullptr;
};

TEST_F(GreenContext, GetsRightResultsAndSharesAWorkspaceWithThePrimaryOne)
{
  const keys scanned{count, 1};
  const keys sorted{count, 2};
  cuda::mr::workspace storage{16 * mib};
  EXPECT_TRUE(sums_right(green, scanned));
  scan(green, scanned);
  scan_and_sort(green, storage, scanned, sorted);
  scan_and_sort(stream, storage, scanned, sorted);
  EXPECT_TRUE(scanned.are_scanned(3));
  EXPECT_TRUE(sorted.are_sorted());
}

TEST_F(GreenContext, BlockLeftToAGraphIsReleasedAfterAWaitThatCoversIt)
{
  cuda::mr::stream_pool pool{0};
  void* const block = pool.allocate(green, mib);
  const gate held{green, gate::brief};
  graph{green, [&] { pool.deallocate(green, block, mib); }}.launch(stream);
  check(cudaStreamSynchronize(stream));
  for (int tries = 0; tries < 100 && pool.reserved_bytes() != 0; ++tries)
  {
    std::this_thread::sleep_for(std::chrono::milliseconds{tries}); // A thread of the driver's reports the graph's end.
    pool.trim();
  }
  EXPECT_FALSE(held.is_shut());
  EXPECT_EQ(pool.reserved_bytes(), 0);
}
#endif

} // namespace
} // namespace test
