// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"
#include "support/threads.h"

#include <future>
#include <random>

namespace test
{
namespace
{

class Threads : public EitherDeviceTest
{
protected:
  static constexpr int threads = 8;

  // Holds a block for a moment, and counts a clash if another thread writes to it meanwhile.
  void hold(cudaStream_t on, std::size_t bytes, int thread, bool queue_work)
  {
    auto* const block = static_cast<volatile int*>(pool.allocate(on, bytes));
    *block            = thread;
    if (queue_work)
    {
      gpu.use(on, const_cast<int*>(block), bytes);
    }
    std::this_thread::yield();
    clashes.fetch_add(*block == thread ? 0 : 1, std::memory_order_relaxed);
    pool.deallocate(on, const_cast<int*>(block), bytes);
  }

  std::atomic<int> clashes{0};
};
TEST_ON_EITHER_DEVICE(Threads);

TEST_P(Threads, SharingAStreamNeverShareABlock)
{
  on_threads(threads, [&](int thread) {
    for (int call = 0; call < 20000; ++call)
    {
      hold(stream, kib, thread, false);
    }
  });
  EXPECT_EQ(clashes, 0);
}

TEST_P(Threads, EvictingEachOthersBlocksNeverShareOne)
{
  std::vector<cudaStream_t> streams(5);
  std::generate(streams.begin(), streams.end(), [&] { return new_stream(); });
  on_threads(threads, [&](int thread) {
    std::mt19937 random{static_cast<unsigned>(thread)};
    for (int call = 0; call < 2000; ++call)
    {
      cudaStream_t on = streams[random() % streams.size()];
      hold(on, std::size_t{512} << (random() % 13), thread, true);
      if (random() % 4 == 0)
      {
        gpu.finish(on);
      }
    }
  });
  gpu.finish(device);
  EXPECT_EQ(clashes, 0);
  EXPECT_LE(device.used_bytes, cache_limit);
}

TEST_P(Threads, WarmCallFinishesWhileAnotherThreadIsEvicting)
{
  void* const warm = use_once(pool, stream, kib);
  for (int made = 0; made < 3; ++made)
  {
    use_once(pool, new_stream(), largest_cached);
  }
  std::future<void*> call;
  auto finished    = std::future_status::deferred;
  gpu.before_query = [&] {
    if (!call.valid())
    {
      call     = std::async(std::launch::async, [&] { return use_once(pool, stream, kib); });
      finished = call.wait_for(std::chrono::seconds{10});
    }
  };
  cudaStream_t missing = new_stream();
  void* const block    = pool.allocate(missing, largest_cached);
  gpu.before_query     = nullptr;
  ASSERT_EQ(finished, std::future_status::ready);
  EXPECT_EQ(call.get(), warm);
  pool.deallocate(missing, block, largest_cached);
}

TEST_P(Threads, RacingForTheDefaultPoolMakeOne)
{
  const long pools_before = device.live_pools();
  std::vector<const cuda::mr::stream_pool*> seen(threads);
  on_threads(threads, [&](int thread) {
    seen[static_cast<std::size_t>(thread)] = &cuda::mr::default_stream_pool(device.number);
  });
  EXPECT_THAT(seen, ::testing::Each(seen.front()));
  EXPECT_EQ(device.live_pools() - pools_before, GetParam() ? 1 : 0);
}

} // namespace
} // namespace test
