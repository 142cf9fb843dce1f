// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Our kernels stay right, and end, whatever else the device, the stream and the program are doing.

#include "each_kernel.h"
#include "gpu/races/units.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/green_stream.h"
#include "gpu/support/hog.cuh"
#include "gpu/support/keys.h"
#include "gpu/support/memory.h"
#include "gpu/support/runtime_spy.h"
#include "support/threads.h"
#include "support/whole_scope.h"

#include <thrust/execution_policy.h>
#include <thrust/scan.h>

#include <deque>

namespace test
{
namespace
{

constexpr std::size_t small_call = 100'003;

// Calls each kernel in turn on the same keys, so that each uses the scratch that another has left.
class rounds
{
public:
  explicit rounds(std::size_t count = small_call, unsigned seed = 1)
      : data_(count, seed)
      , expected_(data_.now())
  {}

  void run(cudaStream_t stream, int times = 1, const each_kernel& calls = our_kernels)
  {
    for (int round = 0; round < times; ++round)
    {
      calls.scan(stream, data_.begin(), data_.end());
      calls.sort(stream, data_.begin(), data_.end());
      results_.push_back(calls.sum(stream, data_.begin(), data_.end()));
      results_.push_back(
        static_cast<unsigned>(calls.put_odd_first(stream, data_.begin(), data_.end()) - data_.begin()));
    }
  }

  // Waits for the device.
  [[nodiscard]] bool were_right() const
  {
    std::vector<unsigned> now = expected_;
    std::vector<unsigned> results;
    while (results.size() < results_.size())
    {
      std::partial_sum(now.begin(), now.end(), now.begin());
      std::sort(now.begin(), now.end());
      results.push_back(std::accumulate(now.begin(), now.end(), 0U));
      const auto evens = std::stable_partition(now.begin(), now.end(), [](unsigned key) { return key % 2 != 0; });
      results.push_back(static_cast<unsigned>(evens - now.begin()));
    }
    return !results.empty() && results == results_ && now == data_.now();
  }

private:
  keys data_;
  std::vector<unsigned> expected_;
  std::vector<unsigned> results_;
};

using OneLaunchCall = GpuTest;

TEST_F(OneLaunchCall, IsOneLaunchAndNothingElseOnceWarm)
{
  rounds work{multiprocessors() >= 100 ? 400'000 : small_call};
  work.run(stream);
  {
    runtime_spy spy;
    work.run(stream, 3);
    EXPECT_EQ(spy.launches, 3 * 4);
    EXPECT_EQ(spy.waits, 3 * 2);
    EXPECT_EQ(spy.fills + spy.copies + spy.allocations, 0);
  }
  EXPECT_TRUE(work.were_right());
}

TEST_F(OneLaunchCall, UnitThatWantsStocksKernelsGetsThemBesideOneWithOurs)
{
  const keys data{small_call};
  runtime_spy spy;
  our_kernels.scan(stream, data.begin(), data.end());
  EXPECT_EQ(spy.launches.exchange(0), 1);
  stock_kernels.scan(stream, data.begin(), data.end());
  EXPECT_EQ(spy.launches.exchange(0), 2);
  EXPECT_TRUE(data.are_scanned(2));

  rounds work;
  work.run(stream, 1, stock_kernels);
  EXPECT_GT(spy.launches.exchange(0), 10);
  work.run(stream);
  EXPECT_EQ(spy.launches, 4);
  EXPECT_TRUE(work.were_right());
}

TEST_F(OneLaunchCall, PolicyThatWaitsGetsOursOnlyWithTheScopeAtAll)
{
  const keys data{small_call};
  runtime_spy spy;
  thrust::inclusive_scan(thrust::device, data.begin(), data.end(), data.begin());
  EXPECT_EQ(spy.launches.exchange(0), 2);
  const whole_scope all;
  spy.waits = 0;
  thrust::inclusive_scan(thrust::device, data.begin(), data.end(), data.begin());
  EXPECT_EQ(spy.launches, 1);
  EXPECT_EQ(spy.waits, 1);
  EXPECT_TRUE(data.are_scanned(2));
}

TEST_F(OneLaunchCall, AttachedPoolGivesTheScratchToo)
{
  cuda::mr::stream_pool pool{0};
  const keys data{small_call};
  const std::size_t before = driver_allocations();
  const runtime_spy spy;
  thrust::inclusive_scan(thrust::cuda::par_nosync(pool).on(stream), data.begin(), data.end(), data.begin());
  EXPECT_EQ(spy.launches, 1);
  EXPECT_EQ(pool.statistics().driver_allocations, 1);
  EXPECT_EQ(driver_allocations(), before);
  EXPECT_TRUE(data.are_scanned());
}

TEST_F(OneLaunchCall, ScratchSurvivesOtherUsesOfThePoolAndATrim)
{
  rounds work;
  for (int turn = 0; turn < 4; ++turn)
  {
    work.run(stream);
    for (const std::size_t bytes : {8 * kib, 32 * kib, 64 * kib})
    {
      use_once(default_pool(), stream, bytes);
    }
    if (turn == 2)
    {
      default_pool().trim();
    }
  }
  EXPECT_TRUE(work.were_right());
}

TEST_F(OneLaunchCall, FailedLaunchLeavesTheCallToStockAndHarmsNoLaterOne)
{
  rounds work;
  work.run(stream);
  for (int failing = 1; failing <= 4; ++failing)
  {
    runtime_spy spy;
    spy.launch_to_fail = failing;
    work.run(stream);
    EXPECT_GT(spy.launches, 4);
    work.run(stream);
  }
  EXPECT_TRUE(work.were_right());
}

TEST_F(OneLaunchCall, ScanDoesNotOvertakeTheKernelBeforeIt)
{
  if (!kernels_can_overlap())
  {
    GTEST_SKIP() << "kernels overlap only from sm_90";
  }
  constexpr unsigned count = 10'000;
  const keys data{count};
  for (int round = 0; round < 3; ++round) // The first loads the kernels, which waits.
  {
    count_down_late(stream, data.begin(), count);
    our_kernels.scan(stream, data.begin(), data.end());
    EXPECT_EQ(data.now().back(), count * (count - 1) / 2);
  }
}

TEST_F(OneLaunchCall, SixteenStreamsRunAtOnce)
{
  std::deque<rounds> work;
  std::vector<stream_owner> streams;
  for (unsigned index = 0; index < 16; ++index)
  {
    work.emplace_back(small_call + (index * std::size_t{9'001}), index);
    streams.push_back(make_stream());
  }
  on_threads(16, [&](int thread) {
    const auto index = static_cast<std::size_t>(thread);
    work[index].run(streams[index].get(), under_a_tool() ? 1 : 20);
  });
  EXPECT_TRUE(std::all_of(work.begin(), work.end(), std::mem_fn(&rounds::were_right)));
}

TEST_F(OneLaunchCall, ThreadsShareAStream)
{
  std::deque<rounds> work;
  for (unsigned index = 0; index < 8; ++index)
  {
    work.emplace_back(30'000 + (index * std::size_t{9'001}), index);
  }
  on_threads(8, [&](int thread) { work[static_cast<std::size_t>(thread)].run(stream, 40); });
  EXPECT_TRUE(std::all_of(work.begin(), work.end(), std::mem_fn(&rounds::were_right)));
}

using OneLaunchGraph = GpuWithPoolsTest;

TEST_F(OneLaunchGraph, ReplaysOnAnotherStreamBesideEagerCalls)
{
  constexpr int replays = 50;
  const keys in_graph{small_call, 2};
  const stream_owner other = make_stream();
  rounds work;
  work.run(stream);
  const graph scan{stream, [&] { our_kernels.scan(stream, in_graph.begin(), in_graph.end()); }};
  for (int replay = 0; replay < replays; ++replay)
  {
    scan.launch(other.get());
    work.run(stream);
  }
  EXPECT_TRUE(in_graph.are_scanned(replays));
  EXPECT_TRUE(work.were_right());
}

#if CUDART_VERSION >= 12050
TEST_F(OneLaunchCall, GreenContextOfAFewMultiprocessorsIsEnough)
{
  rounds work{400'000};
  const green_stream green{8};
  if (green.get() == nullptr)
  {
    GTEST_SKIP() << "no green contexts";
  }
  work.run(green.get(), 3);
  EXPECT_TRUE(work.were_right());
}
#endif

using WholeDevice = GpuTest;

TEST_F(WholeDevice, OneLaunchEndsBesideAKernelThatLeavesOneMultiprocessor)
{
  rounds work{400'000};
  work.run(stream);
  {
    const hog neighbour;
    work.run(stream, 2);
    EXPECT_TRUE(neighbour.is_running());
  }
  EXPECT_TRUE(work.were_right());
}

} // namespace
} // namespace test
