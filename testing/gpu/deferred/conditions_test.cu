// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Deferred calls never wait, and stay right whatever their storage is and whatever else the device is doing.

#include "gpu/races/units.h"
#include "gpu/support/green_stream.h"
#include "gpu/support/hog.cuh"
#include "gpu/support/runtime_spy.h"
#include "pipeline.cuh"
#include "support/threads.h"

#include <deque>

namespace test
{
namespace
{

constexpr std::array<std::size_t, 3> with_and_without_tickets{10'000, 200'000, 3'000'000};

using DeferredCall = GpuTest;

TEST_F(DeferredCall, DoesNotWaitColdOrWarm)
{
  pipeline work{stream, 100'000};
  work.queue(thrust::cuda::par_nosync.on(stream)); // Loads the kernels.
  EXPECT_TRUE(work.is_right());
  default_pool().trim();
  {
    const gate shut{stream};
    work.queue(thrust::cuda::par_nosync.on(stream));
    work.queue(thrust::cuda::par.on(stream));
    device_value<unsigned> passing{3, stream};
    passing.set(4);
    EXPECT_TRUE(shut.is_shut());
  }
  EXPECT_TRUE(work.is_right());
}

TEST_F(DeferredCall, IsOneLaunchAndNothingElseOnceWarm)
{
  pipeline work{stream, 100'000};
  work.queue(thrust::cuda::par_nosync.on(stream));
  const std::size_t allocations = driver_allocations();
  {
    const runtime_spy spy;
    work.queue(thrust::cuda::par_nosync.on(stream));
    EXPECT_EQ(spy.launches, pipeline::launches);
    EXPECT_EQ(spy.waits + spy.fills + spy.copies + spy.allocations, 0);
  }
  EXPECT_EQ(driver_allocations(), allocations);
  EXPECT_TRUE(work.is_right());
}

// Its blocks are dirty, and begin at an odd address.
struct careless_allocator
{
  using value_type = char;

  [[nodiscard]] char* allocate_async(std::size_t bytes, cudaStream_t on)
  {
    ++*live;
    auto* const block = static_cast<char*>(pool.allocate(on, bytes + 1));
    check(cudaMemsetAsync(block, 1, bytes + 1, on));
    return block + 1;
  }

  void deallocate_async(char* address, std::size_t bytes, cudaStream_t on)
  {
    --*live;
    pool.deallocate(on, address - 1, bytes + 1);
  }

  cuda::mr::stream_pool_ref pool;
  int* live;
};

TEST_F(DeferredCall, TakesAllItsStorageFromAnAttachedAllocator)
{
  cuda::mr::stream_pool own{0};
  pipeline work{stream, 100'000};
  int live                 = 0;
  const std::size_t before = driver_allocations();
  work.queue(thrust::cuda::par_nosync(careless_allocator{own, &live}).on(stream));
  EXPECT_EQ(live, 0);
  EXPECT_GT(own.statistics().driver_allocations, 0);
  EXPECT_TRUE(work.is_right());
  work.queue(thrust::cuda::par_nosync(own).on(stream));
  EXPECT_TRUE(work.is_right());
  EXPECT_EQ(driver_allocations(), before);
}

TEST_F(DeferredCall, FailedLaunchHarmsNoLaterCall)
{
  pipeline work{stream, 100'000};
  cuda::mr::workspace storage{16 * mib};
  for (int failing = 1; failing <= pipeline::launches; ++failing)
  {
    runtime_spy spy;
    spy.launch_to_fail = failing;
    EXPECT_THAT(refusal_of<thrust::system_error>([&] { work.queue(thrust::cuda::par_nosync(storage).on(stream)); }),
                HasSubstr("deferred::"));
    work.queue(thrust::cuda::par_nosync(storage).on(stream));
    EXPECT_TRUE(work.is_right());
  }
}

TEST_F(DeferredCall, SixteenStreamsRunAtOnce)
{
  std::vector<stream_owner> streams;
  std::deque<pipeline> work;
  for (unsigned index = 0; index < 16; ++index)
  {
    work.emplace_back(streams.emplace_back(make_stream()).get(), index == 0 ? 3'000'000 : index * 40'001, index);
  }
  on_threads(16, [&](int thread) {
    const auto index = static_cast<std::size_t>(thread);
    for (int round = 0; round < 10; ++round)
    {
      work[index].queue(thrust::cuda::par_nosync.on(streams[index].get()));
    }
    EXPECT_TRUE(work[index].is_right());
  });
}

#if CUDART_VERSION >= 12050
TEST_F(DeferredCall, GreenContextOfAFewMultiprocessorsIsEnough)
{
  const green_stream green{8};
  if (green.get() == nullptr)
  {
    GTEST_SKIP() << "no green contexts";
  }
  pipeline work{stream, 3'000'000};
  for (const std::size_t count : with_and_without_tickets)
  {
    work.use_first(count);
    check(cudaStreamSynchronize(stream));
    work.queue(thrust::cuda::par_nosync.on(green.get()));
    check(cudaStreamSynchronize(green.get()));
    EXPECT_TRUE(work.is_right());
  }
}
#endif

using WholeDevice = GpuTest;

TEST_F(WholeDevice, DeferredCallsEndBesideAKernelThatLeavesOneMultiprocessor)
{
  pipeline work{stream, 3'000'000};
  work.queue(thrust::cuda::par_nosync.on(stream));
  EXPECT_TRUE(work.is_right());
  work.use_first(0); // Loads its kernel.
  const hog neighbour;
  for (const std::size_t count : with_and_without_tickets)
  {
    work.use_first(count);
    work.queue(thrust::cuda::par_nosync.on(stream));
    EXPECT_TRUE(work.is_right());
  }
  EXPECT_TRUE(neighbour.is_running());
}

struct read_only_load
{
  const unsigned* from;

  __device__ unsigned operator()(unsigned /*value*/) const
  {
    return __ldg(from);
  }
};

TEST_F(DeferredCall, DoesNotOvertakeTheKernelBeforeIt)
{
  if (!kernels_can_overlap())
  {
    GTEST_SKIP() << "kernels overlap only from sm_90";
  }
  constexpr unsigned count = 10'000;
  const keys data{count};
  device_value<unsigned> seen{stream};
  for (int round = 0; round < 3; ++round) // The first loads the kernels, which waits.
  {
    data.restore();
    count_down_late(stream, data.begin(), count);
    deferred::transform(thrust::cuda::par_nosync.on(stream), deferred_range{seen.data(), 1}, seen.data(),
                        read_only_load{data.begin()});
    EXPECT_EQ(seen.get(), count - 1);
  }
}

// The second block stands for a group of readers that falls behind. No operator of the user's could hold one there.
__global__ void lap_the_ring(cub::detail::one_launch::scratch_layout* scratch, unsigned* seen)
{
  using ring = cub::detail::one_launch::tile_values<unsigned>;
  const ring published{scratch, 2 * ring::places};
  if (blockIdx.x == 0)
  {
    published.publish(0, 11);
    published.await_place(ring::places);
    published.publish(ring::places, 22);
    return;
  }
  for (int nap = 0; nap < 20; ++nap)
  {
    __nanosleep(1'000'000);
  }
  seen[0] = cub::detail::one_launch::load_relaxed(reinterpret_cast<const unsigned*>(scratch->words()));
  for (int reader = 0; reader < ring::group; ++reader)
  {
    published.report_read(0);
  }
  published.await(ring::places, seen[1]);
}

TEST_F(DeferredCall, TileValueStaysUntilItsReadersHaveHadIt)
{
  stream_vector<cub::detail::one_launch::scratch_layout> scratch(2, stream);
  stream_vector<unsigned> seen(2, stream);
  lap_the_ring<<<2, 1, 0, stream>>>(scratch.data().get(), seen.data().get());
  EXPECT_THAT(seen.to_host(), testing::ElementsAre(11, 22));
}

struct at_random
{
  __device__ bool operator()(unsigned one, unsigned other) const
  {
    return (one ^ (other * 0x9E37'79B1U)) % 3 == 0;
  }
};

TEST_F(DeferredCall, InconsistentComparatorStaysWithinTheRange)
{
  constexpr std::size_t margin = 50'000;
  const keys data{(2 * margin) + 300'000};
  const std::vector<unsigned> before = data.now();
  deferred::sort(thrust::cuda::par_nosync.on(stream), deferred_range{data.begin() + margin, 300'000}, at_random{});
  const std::vector<unsigned> after = data.now();
  EXPECT_TRUE(std::equal(before.begin(), before.begin() + margin, after.begin()));
  EXPECT_TRUE(std::equal(before.rbegin(), before.rbegin() + margin, after.rbegin()));
}

} // namespace
} // namespace test
