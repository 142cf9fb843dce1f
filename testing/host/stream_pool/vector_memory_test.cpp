// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"
#include "support/threads.h"
#include "support/whole_scope.h"

#include <cuda/__stream_pool/vector_memory.h>

#include <random>

namespace test
{
namespace
{

namespace runtime = cccl_async::runtime;
using cccl_async::vector_memory;

constexpr std::size_t vector_limit = device_bytes / 32 / 2;

class VectorMemory : public EitherDeviceTest
{
protected:
  // These two are what the base does, with our line first.
  static void* allocate(std::size_t bytes)
  {
    void* address = vector_memory::try_allocate(bytes);
    return address != nullptr || runtime::allocate_sync(address, bytes) == cudaSuccess ? address : nullptr;
  }

  static bool deallocate(void* address)
  {
    return vector_memory::try_deallocate(address) || runtime::free_sync(address) == cudaSuccess;
  }

  static void* make_and_destroy(std::size_t bytes)
  {
    void* const address = allocate(bytes);
    EXPECT_TRUE(deallocate(address));
    return address;
  }

  // What the base's constructor does. Gives the memory, and how many memsets that took.
  static std::pair<void*, fake::id_type> construct_zeroed(std::size_t bytes, cudaStream_t on)
  {
    const fake::id_type before = fake::gpu::resolve(on).queued;
    cccl_async::zero_request request{true};
    void* const address = allocate(bytes);
    static_cast<void>(request.fulfil(on));
    return {address, fake::gpu::resolve(on).queued - before};
  }

  [[nodiscard]] std::size_t idle() const
  {
    return shared.statistics().idle_vector_bytes;
  }

  cccl_async::context_scope current{device.primary};
  cuda::mr::stream_pool& shared = cuda::mr::default_stream_pool(device.number);
  whole_scope all;
};

TEST_ON_EITHER_DEVICE(VectorMemory);

TEST_P(VectorMemory, IsAnExactAllocationFromCudaMallocAndIsReused)
{
  void* const first = make_and_destroy(mib + 1);
  EXPECT_EQ(gpu.describe(first).from, fake::source::cuda_malloc);
  EXPECT_EQ(gpu.describe(first).bytes, mib + 1);
  const std::size_t before = shared.statistics().driver_allocations;
  EXPECT_EQ(make_and_destroy(mib), first);
  EXPECT_EQ(shared.statistics().driver_allocations, before);
}

TEST_P(VectorMemory, IsLeftToTheBaseWithTheScopeAtNosync)
{
  make_and_destroy(mib);
  void* const alive = allocate(kib);
  cuda::mr::set_stream_pool_scope(cuda::mr::stream_pool_scope::nosync);
  EXPECT_EQ(vector_memory::try_allocate(mib), nullptr);
  EXPECT_TRUE(deallocate(alive));
  EXPECT_EQ(device.used_bytes, 0);
}

TEST_P(VectorMemory, FreeWaitsForEveryStream)
{
  void* const address = allocate(mib);
  gpu.use(stream, address);
  gpu.use(new_stream(), static_cast<char*>(address) + 1);
  EXPECT_TRUE(vector_memory::try_deallocate(address));
  EXPECT_TRUE(gpu.describe(address).is_free_for(nullptr));
}

TEST_P(VectorMemory, SmallRequestDoesNotTieUpALargeBlock)
{
  void* const large = make_and_destroy(4 * mib);
  EXPECT_NE(make_and_destroy(3 * mib), large);
}

TEST_P(VectorMemory, SizeThatCreepsUpMostlyHits)
{
  const std::size_t before = shared.statistics().driver_allocations;
  for (std::size_t bytes = mib; bytes < 2 * mib; bytes += kib)
  {
    void* const address = make_and_destroy(bytes);
    ASSERT_GE(gpu.describe(address).bytes, bytes);
  }
  EXPECT_LT(shared.statistics().driver_allocations - before, 10);
}

TEST_P(VectorMemory, LiveVectorsHoldLittleMoreThanTheyAskedFor)
{
  std::size_t asked = 0;
  for (; asked < device_bytes / 2; asked += 4 * mib)
  {
    make_and_destroy(5 * mib);
    make_and_destroy((4 * mib) - kib);
    ASSERT_NE(allocate(4 * mib), nullptr);
  }
  shared.trim();
  EXPECT_LE(device.used_bytes, asked + (vector_limit / 4));
}

TEST_P(VectorMemory, JobsFirstVectorZeroesTheOthersThatNeedIt)
{
  for (int turn = 0; turn < 4; ++turn)
  {
    const auto [first, first_fills]   = construct_zeroed(mib, stream);
    void* const copy                  = allocate(mib);
    const auto [second, second_fills] = construct_zeroed(mib, stream);
    EXPECT_EQ(first_fills, turn == 0 ? 1 : 2);
    EXPECT_EQ(second_fills, turn == 0 ? 1 : 0);
    for (void* const address : {second, copy, first})
    {
      gpu.use(new_stream(), address); // A fault, if a memset is still queued.
      deallocate(address);
    }
  }
  EXPECT_EQ(idle(), 3 * mib);
}

TEST_P(VectorMemory, FailureWhileZeroingLeavesNoBusyBlockInTheCache)
{
  for (long successes = 0, reached = 1; reached != 0; ++successes)
  {
    for (void* const address : {construct_zeroed(mib, stream).first, construct_zeroed(mib, stream).first})
    {
      deallocate(address);
    }
    gpu.fail_after(successes, cudaErrorUnknown);
    void* const first  = construct_zeroed(mib, stream).first;
    reached            = gpu.stop_failing() ? 1 : 0;
    void* const second = allocate(mib);
    gpu.use(new_stream(), second);
    deallocate(first);
    deallocate(second);
    shared.trim();
    ASSERT_EQ(device.used_bytes + idle(), 0);
  }
}

TEST_P(VectorMemory, EitherEndMayBeCudasOwn)
{
  make_and_destroy(mib);
  EXPECT_EQ(runtime::free_sync(allocate(mib)), cudaSuccess);
  EXPECT_EQ(shared.statistics().in_use_bytes + idle(), 0);

  void* foreign = nullptr;
  ASSERT_EQ(runtime::allocate_sync(foreign, kib), cudaSuccess);
  EXPECT_TRUE(deallocate(foreign));
  EXPECT_EQ(idle(), kib);
  EXPECT_NE(make_and_destroy(mib), foreign);
}

TEST_P(VectorMemory, SecondFreeIsRefusedAndGivesNoBlockTwoOwners)
{
  void* const address = make_and_destroy(mib);
  EXPECT_FALSE(deallocate(address));
  EXPECT_THAT(gpu.take_faults(), ::testing::ElementsAre("memory that is not allocated is freed"));
  EXPECT_EQ(idle(), 0);
}

TEST_P(VectorMemory, IdleMemoryIsBoundedCountedAndTrimmed)
{
  std::vector<void*> alive(1000);
  for (std::size_t made = 0; made < alive.size(); ++made)
  {
    alive[made] = allocate(made % 10 == 0 ? mib : kib);
  }
  for (void* const address : alive)
  {
    deallocate(address);
    ASSERT_LE(idle(), vector_limit);
  }
  const auto found = shared.statistics();
  EXPECT_GT(found.idle_vector_bytes, vector_limit - (2 * mib));
  EXPECT_EQ(found.cached_bytes, found.idle_vector_bytes);
  EXPECT_GE(found.peak_bytes, found.cached_bytes);
  EXPECT_EQ(shared.reserved_bytes(), device.used_bytes);
  EXPECT_GE(shared.trim(), found.cached_bytes);
  EXPECT_EQ(device.used_bytes, 0);
}

TEST_P(VectorMemory, BlockBeyondTheBoundEvictsNothing)
{
  make_and_destroy(mib);
  make_and_destroy(vector_limit + 1);
  EXPECT_EQ(idle(), mib);
}

TEST_P(VectorMemory, CountsAgainstTheDriverPoolsRetention)
{
  make_and_destroy(3 * mib);
  for (const fake::pool& made : device.pools)
  {
    EXPECT_EQ(made.release_threshold, (device_bytes / 32) - (&made == &device.pools.back() ? 3 * mib : 0));
  }
  EXPECT_EQ(idle(), 3 * mib);
}

TEST_P(VectorMemory, SwitchesReleaseIt)
{
  make_and_destroy(4 * mib);
  shared.set_retention(6 * mib);
  EXPECT_EQ(idle(), 0);
  make_and_destroy(mib);
  shared.set_caching(false);
  make_and_destroy(mib);
  EXPECT_EQ(device.used_bytes, 0);
}

TEST_P(VectorMemory, RunningOutGivesUpAllThatIsIdle)
{
  make_and_destroy(4 * mib);
  use_once(shared, stream, mib);
  EXPECT_NE(make_and_destroy(device_bytes - kib), nullptr);

  make_and_destroy(4 * mib);
  EXPECT_NE(use_once(shared, stream, device_bytes - mib), nullptr);
}

TEST_P(VectorMemory, RunningOutAsksTheHandlerWhichMayDestroyVectors)
{
  void* const spare = allocate(4 * mib);
  shared.set_out_of_memory_handler([&](std::size_t /*bytes*/) { return deallocate(spare); });
  EXPECT_NE(make_and_destroy(device_bytes - mib), nullptr);
  shared.set_out_of_memory_handler(nullptr);
  EXPECT_EQ(shared.statistics().in_use_bytes, 0);
}

TEST_P(VectorMemory, NothingFromBeforeAResetIsHandedOutOrFreed)
{
  make_and_destroy(mib);
  gpu.reset(device);
  void* const address = allocate(mib);
  EXPECT_EQ(gpu.describe(address).owner, &device);
  EXPECT_EQ(idle(), 0);
  deallocate(address);
  shared.trim();
  EXPECT_EQ(device.used_bytes, 0);
}

TEST_P(VectorMemory, StaysWithItsContext)
{
  void* const primary  = make_and_destroy(mib);
  fake::device& second = gpu.add_device(device_bytes, true);
  for (fake::context* const other : {&gpu.add_context(device, fake::context_kind::user), second.primary})
  {
    void* address = nullptr;
    {
      const cccl_async::context_scope inside{other};
      address = allocate(mib);
    }
    EXPECT_NE(address, primary);
    EXPECT_EQ(gpu.describe(address).made_in, other);
    EXPECT_TRUE(deallocate(address));
    EXPECT_EQ(idle(), mib);
  }
}

TEST_P(VectorMemory, FailureOfAnyCallLosesNothing)
{
  for (long successes = 0, reached = 1; reached != 0; ++successes)
  {
    SCOPED_TRACE(successes);
    gpu.fail_after(successes, cudaErrorUnknown);
    for (const std::size_t bytes : {mib, mib, vector_limit, device_bytes - kib})
    {
      void* const address = allocate(bytes);
      if (address != nullptr && !deallocate(address))
      {
        EXPECT_TRUE(deallocate(address)); // It was the base's own call that failed.
      }
    }
    reached = gpu.stop_failing() ? 1 : 0;
    shared.trim();
    ASSERT_EQ(shared.reserved_bytes(), 0);
    ASSERT_LT(device.used_bytes, kib); // The byte of a wait is lost if it is its free that fails.
  }
}

TEST_P(VectorMemory, ThreadsNeverShareABlock)
{
  std::mutex mutex;
  std::set<void*> owned;
  shared.set_retention(128 * kib);
  on_threads(4, [&](int thread) {
    const cccl_async::context_scope own{device.primary};
    cudaStream_t own_stream = new_stream();
    std::mt19937 random{static_cast<unsigned>(thread)};
    for (int turn = 0; turn < 2000; ++turn)
    {
      const std::size_t bytes = (1 + (random() % 4)) * 8 * kib;
      cccl_async::zero_request zeroes{random() % 2 == 0};
      void* const address = allocate(bytes);
      static_cast<void>(zeroes.fulfil(own_stream));
      gpu.use(own_stream, address);
      std::unique_lock lock{mutex};
      EXPECT_TRUE(owned.insert(address).second);
      lock.unlock();
      static_cast<void>(turn % 100 == thread ? shared.trim() : idle());
      lock.lock();
      owned.erase(address);
      lock.unlock();
      EXPECT_TRUE(deallocate(address));
    }
  });
  shared.trim();
  EXPECT_EQ(device.used_bytes, 0);
}

} // namespace
} // namespace test
