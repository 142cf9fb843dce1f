// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"
#include "support/threads.h"

namespace test
{
namespace
{

using Statistics = EitherDeviceTest;
TEST_ON_EITHER_DEVICE(Statistics);

TEST_P(Statistics, BytesFollowABlockThroughItsLife)
{
  const auto in_use_and_cached = [&] {
    return std::pair{pool.statistics().in_use_bytes, pool.statistics().cached_bytes};
  };
  void* small       = pool.allocate(stream, 4 * kib);
  void* const large = pool.allocate(stream, 8 * mib);
  EXPECT_EQ(in_use_and_cached(), std::pair(8 * mib + 4 * kib, 0 * kib));
  pool.deallocate(stream, small, 4 * kib);
  pool.deallocate(stream, large, 8 * mib);
  EXPECT_EQ(in_use_and_cached(), std::pair(0 * kib, 4 * kib));
  small = pool.allocate(stream, 4 * kib);
  EXPECT_EQ(in_use_and_cached(), std::pair(4 * kib, 0 * kib));
  pool.deallocate(stream, small, 4 * kib);
  EXPECT_EQ(pool.reserved_bytes(), (GetParam() ? 8 * mib : 0) + 4 * kib);
}

TEST_P(Statistics, PeaksLastUntilTheyAreReset)
{
  use_once(pool, stream, 8 * mib);
  use_once(pool, new_stream(), 8 * mib);
  pool.trim();
  EXPECT_EQ(pool.statistics().peak_bytes, 8 * mib);
  EXPECT_EQ(pool.statistics().peak_reserved_bytes, GetParam() ? 16 * mib : 8 * mib); // The first free was still queued.

  pool.reset_peaks();
  use_once(pool, stream, kib);
  EXPECT_EQ(pool.statistics().peak_bytes, kib);
  EXPECT_EQ(pool.statistics().peak_reserved_bytes, kib);
}

TEST_P(Statistics, HitsMissesAndFallbacksOutlastATrim)
{
  for (int call = 0; call < 10; ++call)
  {
    use_once(pool, stream, kib);
  }
  use_once(pool, stream, 8 * mib);
  pool.deallocate_sync(pool.allocate_sync(kib), kib);
  pool.trim();
  const auto counted = pool.statistics();
  EXPECT_EQ(counted.hits, 9);
  EXPECT_EQ(counted.misses, 2);
  EXPECT_EQ(counted.fallbacks, GetParam() ? 0 : 2);
  EXPECT_EQ(counted.driver_allocations, 3);
}

TEST_P(Statistics, AddUpWhileThreadsAllocateAndRead)
{
  constexpr int threads = 4;
  constexpr int calls   = 3000;
  on_threads(threads, [&](int /*thread*/) {
    std::size_t hits = 0;
    for (int call = 0; call < calls; ++call)
    {
      const std::size_t bytes = kib << static_cast<unsigned>(call % 11);
      pool.deallocate(stream, pool.allocate(stream, bytes), bytes);
      if (call % 100 == 0)
      {
        const auto seen = pool.statistics();
        EXPECT_LE(seen.in_use_bytes + seen.cached_bytes, seen.peak_bytes);
        EXPECT_LE(seen.in_use_bytes, device_bytes);
        EXPECT_LE(std::exchange(hits, seen.hits), seen.hits);
      }
    }
  });
  EXPECT_EQ(pool.statistics().hits + pool.statistics().misses, threads * calls);
  EXPECT_EQ(pool.statistics().in_use_bytes, 0);
}

TEST_P(Statistics, BindToThreeNames)
{
  use_once(pool, stream, kib);
  const auto [uses_driver_pool, driver_allocations, cached_bytes] = pool.statistics();
  EXPECT_EQ(uses_driver_pool, GetParam());
  EXPECT_EQ(driver_allocations, 1);
  EXPECT_EQ(cached_bytes, kib);
}

} // namespace
} // namespace test
