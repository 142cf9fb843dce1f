// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a program may count on of a device_vector and its memory, with the scope at `all`.

#include "gpu/support/memory.h"
#include "gpu/support/runtime_spy.h"
#include "scope_test.h"

#include <thrust/count.h>
#include <thrust/device_free.h>
#include <thrust/device_malloc.h>

#include <cmath>
#include <functional>
#include <optional>
#include <random>

namespace test
{
namespace
{

using ScopedVector = ScopeTest;
using WholeDevice  = GpuTest;

constexpr std::size_t million = 1000000;

std::size_t idle_vector_bytes()
{
  return default_pool().statistics().idle_vector_bytes;
}

TEST_F(ScopedVector, ReusedMemoryIsValueInitialisedAndExports)
{
  for (const std::size_t count : {std::size_t{100}, million})
  {
    default_pool().trim();
    const int* const earlier = ints(count, 7).data().get();
    ints reused(count);
    EXPECT_EQ(reused.data().get(), earlier);
    EXPECT_EQ(thrust::count(reused.begin(), reused.end(), 0), count);
    cudaIpcMemHandle_t handle{};
    EXPECT_EQ(cudaIpcGetMemHandle(&handle, reused.data().get()), cudaSuccess);
  }
}

TEST_F(ScopedVector, EveryNewVectorHoldsItsValueForEveryStream)
{
  const auto count_of = [&](const auto& vector, auto value) {
    return static_cast<std::size_t>(thrust::count(thrust::cuda::par.on(stream), vector.begin(), vector.end(), value));
  };
  std::mt19937 random{static_cast<unsigned>(::testing::UnitTest::GetInstance()->random_seed())};
  std::vector<ints> alive(6);
  for (int turn = 0; turn < 600; ++turn)
  {
    const std::size_t size = (4 * million) + (random() % 3 * 100000);
    const int value        = static_cast<int>(random() % 3) - 1;
    ints made              = value < 0 ? ints(size) : ints(size, value);
    ASSERT_EQ(count_of(made, value < 0 ? 0 : value), size);
    thrust::fill(made.begin(), made.end(), 9);
    alive[random() % alive.size()].swap(made);
    alive.resize(turn % 5 == 0 ? 1 : 6);
  }
  EXPECT_TRUE(std::signbit(static_cast<float>(thrust::device_vector<float>(9, -0.0F)[8])));
}

TEST_F(ScopedVector, LaterVectorsOfAJobLaunchNothingButStillWaitForTheDefaultStream)
{
  if (per_thread)
  {
    GTEST_SKIP() << "each vector is filled on the per-thread stream";
  }
  default_pool().trim();
  static_cast<void>(std::pair{ints(million), ints(million)});
  runtime_spy spy;
  const ints first(million);
  EXPECT_EQ(spy.fills, 2);
  const gate held{default_handle(), gate::brief};
  const ints second(million);
  EXPECT_FALSE(held.is_shut());
  EXPECT_EQ(spy.fills, 2);
}

TEST_F(ScopedVector, ConstructorWaitsForTheStreamsThatTheDefaultStreamFollows)
{
  const stream_owner blocking = make_stream(cudaStreamDefault);
  default_pool().trim();
  static_cast<void>(std::pair{ints(million), ints(million)});
  const ints first(million);
  const gate held{per_thread ? cudaStreamLegacy : blocking.get(), gate::brief};
  const ints second(million);
  EXPECT_FALSE(held.is_shut());
}

TEST_F(ScopedVector, ErrorThatTheProgramLeftUnreportedIsThrownAndChangesNoSize)
{
  ints kept(10);
  kept.reserve(100);
  EXPECT_NE(cudaSetDevice(-1), cudaSuccess);
  EXPECT_THROW(ints(10), thrust::system_error);
  EXPECT_NE(cudaSetDevice(-1), cudaSuccess);
  EXPECT_THROW(kept.assign(50, 1), thrust::system_error);
  EXPECT_EQ(kept.size(), 10);
}

TEST_F(ScopedVector, DestructionAndReallocationWaitForEveryStream)
{
  using change = std::function<void(std::optional<ints>&)>;
  for (const change& frees :
       {change{[](auto& vector) { vector.reset(); }}, change{[](auto& vector) { vector->reserve(2 * million); }}})
  {
    std::optional<ints> vector{million};
    frees(vector); // Loads the kernels.
    vector.emplace(million);
    const std::size_t before = idle_vector_bytes();
    const gate held{stream, gate::brief};
    frees(vector);
    EXPECT_FALSE(held.is_shut());
    EXPECT_NE(idle_vector_bytes(), before);
  }
}

TEST_F(ScopedVector, EitherEndOfAnAllocationMayBeCudasOwn)
{
  thrust::device_allocator<char> allocator;
  default_pool().trim();
  for (int turn = 0; turn < 2; ++turn)
  {
    void* foreign = nullptr;
    check(cudaMalloc(&foreign, million));
    allocator.deallocate(thrust::device_pointer_cast(static_cast<char*>(foreign)), million);
    EXPECT_EQ(idle_vector_bytes(), million);
    EXPECT_EQ(cudaFree(thrust::device_malloc(million).get()), cudaSuccess);

    check(cudaMalloc(&foreign, million));
    thrust::device_free(thrust::device_ptr<void>{foreign});
    EXPECT_EQ(idle_vector_bytes(), million);
    EXPECT_EQ(cudaFree(allocator.allocate(million).get()), cudaSuccess);
    EXPECT_EQ(idle_vector_bytes(), 0);
  }
}

TEST_F(ScopedVector, MemoryOfOtherKindsIsNotKept)
{
  default_pool().trim();
  if (pools_expected())
  {
    void* pooled = nullptr;
    check(cudaMallocAsync(&pooled, million, stream));
    check(cudaStreamSynchronize(stream));
    thrust::device_free(thrust::device_ptr<void>{pooled});
  }
  thrust::cuda::universal_host_pinned_memory_resource pinned;
  pinned.deallocate(pinned.allocate(million), million);
  EXPECT_EQ(idle_vector_bytes(), 0);

  const ints alive(million);
  const thrust::device_ptr<void> inside{const_cast<int*>(alive.data().get()) + 256};
  EXPECT_THROW(thrust::device_free(inside), thrust::system_error);
  EXPECT_EQ(idle_vector_bytes(), 0);
}

int own_frees = 0;

cudaError_t counting_free(void* address)
{
  ++own_frees;
  return cudaFree(address);
}

TEST_F(ScopedVector, UsersOwnFreeIsCalled)
{
  thrust::system::cuda::detail::cuda_memory_resource<cudaMalloc, counting_free, void*> resource;
  resource.deallocate(resource.allocate(million), million);
  EXPECT_EQ(own_frees, 1);
}

TEST_F(ScopedVector, WithTheCacheOffAFreeIsTheDrivers)
{
  default_pool().set_caching(false);
  const int* const freed = ints(million).data().get();
  default_pool().set_caching(true);
  cudaPointerAttributes found{};
  check(cudaPointerGetAttributes(&found, freed));
  EXPECT_EQ(found.type, cudaMemoryTypeUnregistered);
}

TEST_F(ScopedVector, ReadingAnElementIsOneCopyAndOneWait)
{
  using pair = cuda::std::pair<int, double>;
  const thrust::device_vector<pair> pairs(9, pair{1, 2.5});
  ints numbers(9, 4);
  runtime_spy spy;
  EXPECT_EQ(static_cast<pair>(pairs[8]).second, 2.5);
  EXPECT_EQ(static_cast<int>(numbers.back()), 4);
  EXPECT_EQ(spy.waits, 2);
  EXPECT_EQ(spy.copies, 2);
  EXPECT_EQ(spy.copies_to_pageable_memory, 0);
}

TEST_F(ScopedVector, AssignmentWithinTheCapacityWaitsOnce)
{
  const ints source(900, 3);
  const std::vector<int> on_host(950, 3);
  using assignment = std::function<void(ints&)>;
  for (const auto& [size, assign] : {std::pair{800, assignment{[](ints& to) { to.assign(800, 3); }}},
                                     std::pair{900, assignment{[&](ints& to) { to = source; }}},
                                     std::pair{950, assignment{[&](ints& to) { to = on_host; }}}})
  {
    ints target(1000, 1);
    target.resize(10);
    {
      runtime_spy spy;
      assign(target);
      EXPECT_EQ(spy.waits, 1);
    }
    EXPECT_EQ(target.size(), size);
    EXPECT_EQ(thrust::count(target.begin(), target.end(), 3), size);
  }
}

TEST_F(WholeDevice, IdleVectorsAreBoundedAndTrimmed)
{
  const whole_scope all;
  EXPECT_TRUE(does_a_job(1000));
  default_pool().trim();
  const std::size_t before = free_memory();
  const std::size_t bound  = default_pool().settings().vector_bytes();
  static_cast<void>(std::vector<ints>(16, ints(bound / 8 / sizeof(int))));
  EXPECT_GT(idle_vector_bytes(), bound / 2);
  EXPECT_LE(idle_vector_bytes(), bound);
  EXPECT_LE(before - free_memory(), bound + (32 * mib));
  default_pool().trim();
  EXPECT_EQ(free_memory(), before);
}

TEST_F(WholeDevice, VectorThatRunsOutOfMemoryGetsAllThatIsIdleAndThenStocksError)
{
  const whole_scope all;
  const auto reserves = [](std::size_t bytes) {
    return refusal_of([=] {
      thrust::device_vector<char>{}.reserve(bytes);
      return 0;
    });
  };
  EXPECT_TRUE(does_a_job(1000));
  default_pool().trim();
  const std::size_t available = free_memory();
  EXPECT_TRUE(does_a_job(20000000));
  EXPECT_GT(idle_vector_bytes(), 128 * mib);
  EXPECT_EQ(reserves(available - (64 * mib)), "no exception");
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);

  const std::string ours = reserves(available + gib);
  cuda::mr::set_stream_pool_scope(cuda::mr::stream_pool_scope::nosync);
  EXPECT_EQ(ours, reserves(available + gib));
}

} // namespace
} // namespace test
