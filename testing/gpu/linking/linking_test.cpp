// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "gpu/support/gpu_test.h"
#include "gpu/support/keys.h"
#include "scan_unit.h"
#include "support/threads.h"
#include "support/whole_scope.h"
#include "vector_unit.h"

#include <deque>

namespace test
{
namespace
{

constexpr std::size_t count = 100000;

using Linking = GpuTest;

TEST_F(Linking, StockAndOurUnitsEachKeepTheirOwnAllocator)
{
  const keys data{count};
  const std::size_t before = driver_allocations();
  for (cudaStream_t on : {stream, cudaStream_t{}})
  {
    scan_with_stock({on, data.begin(), data.end()});
    check(cudaDeviceSynchronize());
  }
  EXPECT_EQ(driver_allocations(), before);

  for (int call = 0; call < 3; ++call)
  {
    scan_with_ours({stream, data.begin(), data.end()});
    scan_with_stock({stream, data.begin(), data.end()});
  }
  EXPECT_EQ(driver_allocations(), before + 1);
  EXPECT_TRUE(data.are_scanned(8));
}

TEST_F(Linking, StockAndOurUnitsEachKeepTheirOwnUseOfAnAttachedAllocator)
{
  const keys data{count};
  const keys storage{count};
  either_way_allocator allocator{reinterpret_cast<char*>(storage.begin())};
  scan_with_stock({stream, data.begin(), data.end(), &allocator});
  EXPECT_EQ(allocator.synchronous_calls, 2);
  scan_with_ours({stream, data.begin(), data.end(), &allocator});
  EXPECT_EQ(allocator.stream_ordered_calls, 2);
  EXPECT_TRUE(data.are_scanned(2));
}

TEST_F(Linking, LibrariesWithHiddenSymbolsShareOnePool)
{
  const keys data{count};
  const std::size_t before = driver_allocations();
  scan_in_first_library({stream, data.begin(), data.end()});
  EXPECT_EQ(driver_allocations(), before + 1);
  scan_in_second_library({stream, data.begin(), data.end()});
  scan_with_ours({stream, data.begin(), data.end()});
  EXPECT_EQ(driver_allocations(), before + 1);
  EXPECT_TRUE(data.are_scanned(3));
}

TEST_F(Linking, ResourceTakesStreamZeroAsItsCallerMeansIt)
{
  void* const block = default_pool().allocate(cudaStreamLegacy, kib);
  default_pool().deallocate(cudaStream_t{}, block, kib);
  EXPECT_EQ(default_pool().allocate(cudaStreamLegacy, kib), block);
  default_pool().deallocate(cudaStreamLegacy, block, kib);
}

TEST_F(Linking, ThreadsOnBothKindsOfDefaultStreamGetRightResults)
{
  constexpr unsigned threads = 4;
  std::deque<keys> data;
  for (unsigned seed = 0; seed < threads; ++seed)
  {
    data.emplace_back(count, seed);
  }
  on_threads(threads, [&](int thread) {
    const keys& mine = data[static_cast<unsigned>(thread)];
    for (int call = 0; call < 400; ++call)
    {
      (call % 8 == thread ? scan_with_ours : scan_with_per_thread_stream)({nullptr, mine.begin(), mine.end()});
    }
  });
  for (const keys& result : data)
  {
    EXPECT_TRUE(result.are_scanned(400));
  }
}

TEST_F(Linking, VectorMayBeMadeOnEitherTreeAndDestroyedOnTheOther)
{
  const whole_scope all;
  for (std::size_t size = count; size < 100 * count; size *= 3)
  {
    default_pool().trim();
    EXPECT_EQ(vectors_on_ours.sum_and_destroy(vectors_on_stock.make(size, 1)), size);
    EXPECT_EQ(default_pool().statistics().idle_vector_bytes, size * sizeof(int));
    EXPECT_EQ(vectors_on_stock.sum_and_destroy(vectors_on_ours.make(size, 2)), 2 * size);
    EXPECT_EQ(default_pool().statistics().idle_vector_bytes, 0);
    EXPECT_EQ(default_pool().statistics().in_use_bytes, 0);
  }
}

} // namespace
} // namespace test
