// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Our kernels stay right, and end, whatever else the device, the stream and the program are doing.

#include "each_kernel.h"
#include "gpu/races/units.h"
#include "gpu/support/driver_call.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/keys.h"
#include "gpu/support/memory.h"
#include "gpu/support/runtime_spy.h"
#include "support/threads.h"
#include "support/whole_scope.h"

#include <thrust/execution_policy.h>
#include <thrust/scan.h>

#include <cub/detail/one_launch/scan.cuh>
#include <cub/detail/one_launch/scan_jobs.cuh>
#include <cub/detail/one_launch/sort.cuh>

#include <cuda/std/chrono>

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

struct hog_flags
{
  volatile int started;
  volatile int released;
  volatile int gave_up;
};

__global__ void __launch_bounds__(1024) hog(hog_flags* flags)
{
  using clock         = cuda::std::chrono::system_clock;
  const auto deadline = clock::now() + cuda::std::chrono::seconds{20};
  if (threadIdx.x == 0)
  {
    if (blockIdx.x + 1 == gridDim.x)
    {
      flags->started = 1;
    }
    while (flags->released == 0 && clock::now() < deadline)
    {
      __nanosleep(100'000);
    }
    if (flags->released == 0)
    {
      flags->gave_up = 1;
    }
  }
  __syncthreads();
}

int multiprocessors()
{
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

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
  int major = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  if (major < 9)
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
  CUdevResource all{};
  CUdevResource few{};
  unsigned groups               = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx context            = nullptr;
  CUstream green                = nullptr;
  if (!(DRIVER_CALL(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM)
        && DRIVER_CALL(cuDevSmResourceSplitByCount, &few, &groups, &all, nullptr, 0U, 8U)
        && DRIVER_CALL(cuDevResourceGenerateDesc, &description, &few, 1U)
        && DRIVER_CALL(cuGreenCtxCreate, &context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM)
        && DRIVER_CALL(cuGreenCtxStreamCreate, &green, context, CU_STREAM_NON_BLOCKING, 0)))
  {
    GTEST_SKIP() << "no green contexts";
  }
  work.run(green, 3);
  EXPECT_TRUE(work.were_right());
  check(cudaStreamDestroy(green));
  EXPECT_TRUE(DRIVER_CALL(cuGreenCtxDestroy, context));
}
#endif

using WholeDevice = GpuTest;

TEST_F(WholeDevice, OneLaunchEndsBesideAKernelThatLeavesOneMultiprocessor)
{
  rounds work{400'000};
  work.run(stream);
  int all_shared = 0;
  check(cudaDeviceGetAttribute(&all_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  check(cudaFuncSetAttribute(hog, cudaFuncAttributeMaxDynamicSharedMemorySize, all_shared));
  hog_flags* flags = nullptr;
  check(cudaMallocHost(&flags, sizeof(hog_flags)));
  new (flags) hog_flags{};
  const stream_owner other = make_stream();
  hog<<<static_cast<unsigned>(multiprocessors() - 1), 1024, static_cast<std::size_t>(all_shared), other.get()>>>(flags);
  while (flags->started == 0 && cudaStreamQuery(other.get()) == cudaErrorNotReady)
  {
  }
  work.run(stream, 2);
  EXPECT_EQ(flags->gave_up, 0);
  flags->released = 1;
  EXPECT_TRUE(work.were_right());
  check(cudaFreeHost(flags));
}

struct size_on_device
{
  const unsigned* count;
  int most;

  [[nodiscard]] int bound() const
  {
    return most;
  }

  [[nodiscard]] __device__ int get() const
  {
    return static_cast<int>(*count);
  }
};

TEST_F(OneLaunchCall, KernelsTakeASizeThatIsOnTheDevice)
{
  namespace kernels = cub::detail::one_launch;
  const keys count{1};
  const keys data{small_call};
  const keys storage{4 * small_call};
  const size_on_device size{count.begin(), static_cast<int>(small_call)};
  const kernels::sort_plan<unsigned, cub::NullType> plan{size.bound()};
  ASSERT_LE(plan.bytes(), 4 * small_call * sizeof(unsigned));
  std::vector<unsigned> expected = data.now();
  for (const unsigned used : {1U, 32'768U, 70'001U})
  {
    check(cudaMemcpyAsync(count.begin(), &used, sizeof(used), cudaMemcpyHostToDevice, stream));
    using job = kernels::plain_scan<false, unsigned, unsigned*, unsigned*, cuda::std::plus<>, cub::NullType>;
    kernels::launcher for_scan{cccl_async::inspect_stream(stream)};
    kernels::launcher for_sort{cccl_async::inspect_stream(stream)};
    ASSERT_TRUE(kernels::scan(for_scan, job{data.begin(), data.begin(), {}, {}}, size));
    ASSERT_TRUE(plan.sort(for_sort, storage.begin(), data.begin(), nullptr, size, false));
    std::partial_sum(expected.begin(), expected.begin() + used, expected.begin());
    std::sort(expected.begin(), expected.begin() + used);
    EXPECT_TRUE(data.now() == expected) << used;
  }
}

} // namespace
} // namespace test
