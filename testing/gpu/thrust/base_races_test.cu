// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Races that some bases have of their own.

#include "gpu/races/units.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/keys.h"

#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <future>

namespace test
{
namespace
{

using BaseRaces = GpuTest;

struct by_value
{
  __host__ __device__ bool operator()(unsigned left, unsigned right) const
  {
    return left < right;
  }
};

__global__ void deal(unsigned* first, unsigned count)
{
  for (unsigned index = blockIdx.x * blockDim.x + threadIdx.x; index < count; index += gridDim.x * blockDim.x)
  {
    first[index] = static_cast<unsigned>(index * 2654435761ULL % count); // A prime, so each number comes once.
  }
}

__global__ void count_misplaced(const unsigned* first, unsigned count, unsigned* misplaced)
{
  for (unsigned index = blockIdx.x * blockDim.x + threadIdx.x; index < count; index += gridDim.x * blockDim.x)
  {
    if (first[index] != index)
    {
      atomicAdd(misplaced, 1);
    }
  }
}

// The sizes vary, so that the partitions that an earlier sort left in the storage are wrong for the next.
void sort_for_a_while(unsigned seed, unsigned* first, unsigned* misplaced)
{
  const stream_owner own = make_stream();
  std::mt19937 random{seed};
  for (const auto end = std::chrono::steady_clock::now() + std::chrono::seconds{2};
       std::chrono::steady_clock::now() < end;)
  {
    for (int call = 0; call < 10; ++call)
    {
      const auto count = static_cast<unsigned>((std::size_t{64} << random() % 16) + random() % 64);
      deal<<<64, 256, 0, own.get()>>>(first, count);
      thrust::sort(thrust::cuda::par_nosync.on(own.get()), first, first + count, by_value{});
      count_misplaced<<<64, 256, 0, own.get()>>>(first, count, misplaced);
    }
    check(cudaStreamSynchronize(own.get()));
  }
}

TEST_F(BaseRaces, ComparatorSortsOnEightStreamsAreAllSorted)
{
  constexpr std::size_t room = std::size_t{1} << 22;
  const keys storage{8 * room};
  const keys misplaced{1};
  check(cudaMemset(misplaced.begin(), 0, sizeof(unsigned)));
  check(cudaDeviceSynchronize());
  std::vector<std::future<void>> threads;
  threads.reserve(8);
  for (unsigned seed = 0; seed < 8; ++seed)
  {
    threads.push_back(
      std::async(std::launch::async, sort_for_a_while, seed, storage.begin() + seed * room, misplaced.begin()));
  }
  for (auto& thread : threads)
  {
    thread.get();
  }
  EXPECT_EQ(misplaced.now().front(), 0U);
}

TEST_F(BaseRaces, OldPtxDoesNotOvertakeTheKernelBeforeIt)
{
  int major = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  if (major < 9)
  {
    GTEST_SKIP() << "kernels overlap only from sm_90";
  }
  const keys data{1000};
  std::vector<unsigned> expected(1000);
  std::iota(expected.begin(), expected.end(), 0U);
  for (int round = 0; round < 3; ++round) // The first loads the kernels, which waits.
  {
    count_down_late(stream, data.begin(), 1000);
    sort_as_old_ptx(stream, data.begin(), 1000);
    EXPECT_TRUE(data.now() == expected);
  }
}

} // namespace
} // namespace test
