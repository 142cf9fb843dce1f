// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"

#include <future>

namespace test
{
namespace
{

class Strict : public FakeDeviceTest
{
protected:
  Strict()
  {
    pool.set_strict(true);
  }

  cuda::mr::stream_pool pool{device.number};
};

TEST_F(Strict, FallbackServesWarmCallsAndRefusesTheRest)
{
  pool.set_strict(false);
  pool.set_fallback(true);
  void* const warm = use_once(pool, stream, kib);
  pool.set_strict(true);
  EXPECT_EQ(use_once(pool, stream, kib), warm);
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, mib); }),
              HasSubstr("strict, and would have to use cudaMalloc"));
  EXPECT_EQ(device.waits, 0);
}

TEST_F(Strict, ExhaustionIsRefusedRatherThanWaitedOut)
{
  use_once(pool, new_stream(), 768 * mib);
  void* const busy = use_once(pool, stream, kib);
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, 512 * mib); }),
              HasSubstr("does not wait for queued frees"));
  EXPECT_EQ(device.waits, 0);
  EXPECT_EQ(use_once(pool, stream, kib), busy);

  pool.set_strict(false);
  EXPECT_NE(use_once(pool, stream, 512 * mib), nullptr);
}

TEST_F(Strict, FinishedBlocksAreStillGivenUp)
{
  fill_cache(pool);
  gpu.finish(device);
  EXPECT_NE(use_once(pool, stream, device_bytes), nullptr);
  EXPECT_EQ(device.waits, 0);
}

TEST_F(Strict, BacklogOfGraphsIsRefusedUntilATrim)
{
  leave_to_a_graph(pool, stream, 2 * cache_limit);
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, kib); }), HasSubstr("call trim()"));
  EXPECT_EQ(device.waits, 0);
  pool.trim();
  EXPECT_NE(use_once(pool, stream, kib), nullptr);
}

TEST_F(Strict, RefusalDoesNotWaitForAFreeThatAFullStreamHoldsUp)
{
  void* const block  = pool.allocate(stream, kib);
  cudaStream_t other = new_stream();
  std::future<std::string> call;
  auto finished     = std::future_status::deferred;
  gpu.before_record = [&] {
    call =
      std::async(std::launch::async, [&] { return refusal_of([&] { return pool.allocate(other, device_bytes); }); });
    finished = call.wait_for(std::chrono::seconds{10});
  };
  pool.deallocate(stream, block, kib);
  gpu.before_record = nullptr;
  EXPECT_EQ(finished, std::future_status::ready);
  EXPECT_THAT(call.get(), HasSubstr("the pool is strict"));
}

TEST_F(Strict, FirstAllocationAfterAResetDoesNotWaitForAnotherThreadsTrim)
{
  use_once(pool, stream, 100 * mib);
  gpu.reset(device);
  cudaStream_t fresh = new_stream();
  std::future<void*> call;
  auto finished   = std::future_status::deferred;
  gpu.before_free = [&] {
    if (!call.valid())
    {
      call     = std::async(std::launch::async, [&] { return use_once(pool, fresh, kib); });
      finished = call.wait_for(std::chrono::seconds{10});
    }
  };
  pool.trim();
  gpu.before_free = nullptr;
  EXPECT_EQ(finished, std::future_status::ready);
}

TEST_F(Strict, SynchronousAllocationMayWait)
{
  use_once(pool, new_stream(), device_bytes);
  pool.deallocate_sync(pool.allocate_sync(kib), kib);
  EXPECT_GT(device.waits, 0);
}

} // namespace
} // namespace test
