// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"
#include "support/recorder.h"

#include <cub/with_temp_storage.cuh>

#include <thrust/system/cuda/default_resource.h>

namespace test
{
namespace
{

// Follows CUB's convention: null storage asks for the size.
struct algorithm
{
  cudaError_t operator()(void* storage, std::size_t& bytes, int& runs, cudaStream_t stream) const
  {
    if (storage == nullptr)
    {
      bytes = needs;
      return on_query;
    }
    EXPECT_EQ(bytes, needs);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(storage) % 256, 0);
    fake::gpu::instance().use(stream, storage, bytes);
    ++runs;
    return throws ? throw std::runtime_error{"from an iterator"} : on_run;
  }

  std::size_t needs    = kib;
  cudaError_t on_query = cudaSuccess;
  cudaError_t on_run   = cudaSuccess;
  bool throws          = false;
};

class OneCall : public FakeDeviceTest
{
protected:
  void TearDown() override
  {
    EXPECT_EQ(pool.statistics().in_use_bytes, 0);
    FakeDeviceTest::TearDown();
  }

  cuda::mr::stream_pool& pool = cuda::mr::default_stream_pool(device.number);
  int runs                    = 0;
};

static_assert(noexcept(cub::with_temp_storage(cudaStream_t{}, algorithm{}, std::declval<int&>())));

TEST_F(OneCall, RunsOnceFromTheDefaultPoolAndDoesNotWait)
{
  EXPECT_EQ(cub::with_temp_storage(stream, algorithm{}, runs), cudaSuccess);
  EXPECT_EQ(cub::with_temp_storage(cuda::stream_ref{stream}, algorithm{}, runs), cudaSuccess);
  EXPECT_EQ(runs, 2);
  EXPECT_EQ(pool.statistics().hits, 1);
  EXPECT_EQ(device.waits, 0);
}

TEST_F(OneCall, AlgorithmThatNeedsNoStorageStillRuns)
{
  EXPECT_EQ(cub::with_temp_storage(stream, algorithm{0}, runs), cudaSuccess);
  EXPECT_EQ(runs, 1);
}

TEST_F(OneCall, ReturnsTheAlgorithmsErrorsAndFreesItsStorage)
{
  EXPECT_EQ(cub::with_temp_storage(stream, algorithm{kib, cudaErrorInvalidValue}, runs), cudaErrorInvalidValue);
  EXPECT_EQ(pool.statistics().misses, 0);
  EXPECT_EQ(cub::with_temp_storage(stream, algorithm{kib, cudaSuccess, cudaErrorLaunchFailure}, runs),
            cudaErrorLaunchFailure);
  EXPECT_EQ(cub::with_temp_storage(stream, algorithm{kib, cudaSuccess, cudaSuccess, true}, runs), cudaErrorUnknown);
  EXPECT_EQ(runs, 2);
}

TEST_F(OneCall, StorageThatCannotBeHadIsAnErrorAndNothingRuns)
{
  cuda::mr::workspace small{kib};
  for (const std::size_t bytes : {2 * device_bytes, SIZE_MAX})
  {
    EXPECT_EQ(cub::with_temp_storage(stream, algorithm{bytes}, runs), cudaErrorMemoryAllocation);
    EXPECT_EQ(cub::with_temp_storage(pool, stream, algorithm{bytes}, runs), cudaErrorMemoryAllocation);
    EXPECT_EQ(cub::with_temp_storage(small, stream, algorithm{bytes}, runs), cudaErrorMemoryAllocation);
  }
  EXPECT_EQ(cub::with_temp_storage(static_cast<cuda::mr::workspace*>(nullptr), stream, algorithm{}, runs),
            cudaErrorInvalidValue);
  EXPECT_EQ(runs, 0);
}

TEST_F(OneCall, FollowsTheDefaultResourceAlsoWhenItThrows)
{
  cuda::mr::workspace small{kib};
  thrust::cuda::set_default_resource(device.number, small);
  EXPECT_EQ(cub::with_temp_storage(stream, algorithm{}, runs), cudaSuccess);
  EXPECT_EQ(small.peak_bytes(), kib);
  EXPECT_EQ(cub::with_temp_storage(stream, algorithm{2 * kib}, runs), cudaErrorMemoryAllocation);
  thrust::cuda::reset_default_resource(device.number);
}

TEST_F(OneCall, AFailureAtAnyCallLosesNothing)
{
  bool failed = true;
  for (long successes = 0; failed; ++successes)
  {
    cudaStream_t fresh = new_stream();
    runs               = 0;
    gpu.fail_after(successes, cudaErrorUnknown);
    const cudaError_t status = cub::with_temp_storage(fresh, algorithm{}, runs);
    failed                   = gpu.stop_failing();
    EXPECT_EQ(status == cudaSuccess, runs == 1);
  }
  pool.trim();
}

// Expects a block that is freed without a stream to be idle.
class pool_backend final : public backend
{
public:
  explicit pool_backend(cuda::mr::stream_pool_ref pool)
      : pool_(pool)
  {}

  void* allocate(std::size_t bytes, std::optional<cudaStream_t> stream) override
  {
    return stream ? pool_.allocate(*stream, bytes) : pool_.allocate_sync(bytes);
  }

  void deallocate(void* address, std::size_t bytes, std::optional<cudaStream_t> stream) override
  {
    EXPECT_TRUE(stream || fake::gpu::instance().describe(address).is_free_for(nullptr));
    stream ? pool_.deallocate(*stream, address, bytes) : pool_.deallocate_sync(address, bytes);
  }

private:
  cuda::mr::stream_pool_ref pool_;
};

class OneCallWithSource : public OneCall
{
protected:
  pool_backend memory{pool};
  recorder seen{memory};
};

TEST_F(OneCallWithSource, TakesEveryKindByValueReferenceOrPointer)
{
  stream_first_resource resource{&seen};
  const stream_last_resource constant{&seen};
  EXPECT_EQ(cub::with_temp_storage(resource, stream, algorithm{}, runs), cudaSuccess);
  EXPECT_EQ(resource.last_alignment, 256);
  EXPECT_EQ(cub::with_temp_storage(&resource, stream, algorithm{}, runs), cudaSuccess);
  EXPECT_EQ(cub::with_temp_storage(constant, stream, algorithm{}, runs), cudaSuccess);
  EXPECT_EQ(cub::with_temp_storage(dual_allocator{seen}, stream, algorithm{}, runs), cudaSuccess);
  EXPECT_EQ(cub::with_temp_storage(fancy_allocator{&seen}, stream, algorithm{}, runs), cudaSuccess);
  EXPECT_EQ(runs, 5);
  EXPECT_TRUE(seen.saw_only(stream));
  EXPECT_EQ(device.waits, 0);
}

TEST_F(OneCallWithSource, SynchronousOneGetsIdleMemoryBackAndIsRefusedUnderCapture)
{
  thrust_resource resource{seen};
  EXPECT_EQ(cub::with_temp_storage(&resource, stream, algorithm{}, runs), cudaSuccess);
  EXPECT_EQ(cub::with_temp_storage(synchronous_allocator{seen}, stream, algorithm{}, runs), cudaSuccess);
  gpu.begin_capture(stream);
  EXPECT_EQ(cub::with_temp_storage(&resource, stream, algorithm{}, runs), cudaErrorStreamCaptureUnsupported);
  gpu.end_capture(stream);
  EXPECT_EQ(runs, 2);
  EXPECT_TRUE(seen.saw_only({}));
}

} // namespace
} // namespace test
