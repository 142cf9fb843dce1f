// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "algorithms.h"
#include "gpu/support/gpu_test.h"
#include "support/environment.h"
#include "support/threads.h"

#include <deque>

namespace test
{
namespace
{

constexpr std::size_t count = 100000;

// Makes the call once to load its kernels, and again behind a gate.
template <class Call>
bool returns_while_shut(cudaStream_t stream, const keys& data, Call call)
{
  call();
  data.restore();
  const gate held{stream};
  call();
  return held.is_shut();
}

using Ordering = GpuTest;

TEST_F(Ordering, ScanReturnsWhileItsStreamIsShut)
{
  const keys data{count};
  EXPECT_TRUE(returns_while_shut(stream, data, [&] { scan(stream, data); }));
  EXPECT_TRUE(data.are_scanned());
}

TEST_F(Ordering, SortReturnsWhileItsStreamIsShut)
{
  const keys data{count};
  EXPECT_TRUE(returns_while_shut(stream, data, [&] { sort(stream, data); }));
  EXPECT_TRUE(data.are_sorted());
}

TEST_F(Ordering, SortByKeyReturnsWhileItsStreamIsShut)
{
  const keys data{count};
  const keys values{count};
  EXPECT_TRUE(returns_while_shut(stream, data, [&] { sort_by_key(stream, data, values); }));

  values.restore();
  data.restore();
  sort_by_key(stream, data, values);
  EXPECT_TRUE(data.are_sorted());
  EXPECT_TRUE(values.are_sorted()); // They began equal to the keys.
}

TEST_F(Ordering, BarePolicyReturnsWhileTheDefaultStreamIsShut)
{
  const keys data{count};
  EXPECT_TRUE(returns_while_shut(nullptr, data, [&] { scan_on_default_stream(data); }));
  EXPECT_TRUE(data.are_scanned());
  EXPECT_TRUE(returns_while_shut(nullptr, data, [&] { sort_on_default_stream(data); }));
  EXPECT_TRUE(data.are_sorted());
}

TEST_F(Ordering, ParStillWaitsAndLeavesThePoolAlone)
{
  const keys data{count};
  scan_with_par(stream, data);
  const std::size_t before = driver_allocations();
  const gate held{stream, gate::brief};
  scan_with_par(stream, data);
  EXPECT_FALSE(held.is_shut());
  EXPECT_EQ(driver_allocations(), before);
}

TEST_F(Ordering, WarmStepLoopMakesNoDriverAllocation)
{
  const keys data{count};
  const std::size_t cold = driver_allocations();
  std::size_t warm       = 0;
  for (int step = 0; step < 600; ++step)
  {
    scan(stream, data);
    sort(stream, data);
    check(cudaStreamSynchronize(stream));
    warm = step == 0 ? driver_allocations() : warm;
  }
  EXPECT_GT(warm, cold);
  EXPECT_EQ(driver_allocations(), warm);
  EXPECT_EQ(default_pool().statistics().uses_driver_pool, pools_expected());
}

TEST_F(Ordering, ThreadFinishesItsCallsWhileAnotherWaitsForItsOwn)
{
  const keys mine{count};
  const keys theirs{count};
  const stream_owner other = make_stream();
  sort(stream, mine);
  sort(other.get(), theirs);
  mine.restore();

  gate held{other.get()};
  std::thread waiting{[&] {
    sort(other.get(), theirs);
    check(cudaStreamSynchronize(other.get()));
  }};
  for (int step = 0; step < 100; ++step)
  {
    sort(stream, mine);
    check(cudaStreamSynchronize(stream));
  }
  EXPECT_TRUE(held.is_shut());
  held.open();
  waiting.join();
  EXPECT_TRUE(mine.are_sorted());
}

TEST_F(Ordering, ThreadsGetRightResultsOnSharedAndOwnStreams)
{
  constexpr unsigned threads = 8;
  const int calls            = under_a_tool() ? 20 : 300;
  std::deque<keys> data;
  for (unsigned seed = 0; seed < 2 * threads; ++seed)
  {
    data.emplace_back(count, seed);
  }
  on_threads(threads, [&](int thread) {
    for (int call = 0; call < calls; ++call)
    {
      sort(stream, data[static_cast<unsigned>(thread)]);
      scan(cudaStreamPerThread, data[threads + static_cast<unsigned>(thread)]);
    }
  });
  for (unsigned thread = 0; thread < threads; ++thread)
  {
    EXPECT_TRUE(data[thread].are_sorted());
    EXPECT_TRUE(data[threads + thread].are_scanned(calls));
  }
}

using ColdOrdering = GpuWithPoolsTest;

TEST_F(ColdOrdering, FirstCallOfTheProcessDoesNotWaitIfKernelsAreLoadedEagerly)
{
  const scoped_variable eager{"CUDA_MODULE_LOADING", "EAGER"};
  expect_in_new_process([&] {
    const keys data{count};
    gate held{stream};
    sort(stream, data);
    const bool returned_in_time = held.is_shut();
    held.open();
    return returned_in_time && data.are_sorted();
  });
}

TEST_F(ColdOrdering, MissesAndUncachedSizesReturnWhileTheStreamIsShut)
{
  const keys small{count};
  const keys large{std::size_t{48} << 20U};
  const stream_owner loader = make_stream();
  scan(loader.get(), small);
  sort(loader.get(), small);
  small.restore();

  const std::size_t before = driver_allocations();
  gate held{stream};
  scan(stream, small);
  sort(stream, large);
  EXPECT_TRUE(held.is_shut());
  EXPECT_EQ(driver_allocations(), before + 2);
  held.open();
  EXPECT_TRUE(small.are_scanned());
  EXPECT_TRUE(large.are_sorted());
}

} // namespace
} // namespace test
