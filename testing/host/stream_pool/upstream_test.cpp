// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"
#include "support/threads.h"
#include "support/whole_scope.h"

#include <cuda/__stream_pool/vector_memory.h>
#include <cuda/__stream_pool/waiting_calls.h>

#include <atomic>
#include <memory>

namespace test
{
namespace
{

// The application's allocator. It caches nothing, so the model sees each of its frees, and checks their order.
struct application_memory
{
  explicit application_memory(int device)
      : memory(device)
  {
    memory.set_caching(false);
  }

  void* allocate(cudaStream_t stream, std::size_t bytes, std::size_t alignment)
  {
    ++allocations;
    if (bytes > quota - lent)
    {
      throw std::length_error{"over the quota"};
    }
    void* const address = memory.allocate(stream, bytes, alignment);
    lent += bytes;
    return address;
  }

  void deallocate(cudaStream_t stream, void* address, std::size_t bytes, std::size_t /*alignment*/)
  {
    lent -= bytes;
    memory.deallocate(stream, address, bytes);
  }

  cuda::mr::stream_pool memory;
  std::size_t quota = SIZE_MAX;
  std::atomic<std::size_t> lent{0};
  std::atomic<int> allocations{0};
};

class Upstream : public FakeDeviceTest
{
protected:
  Upstream()
  {
    pool.set_upstream(application);
  }

  void TearDown() override
  {
    EXPECT_TRUE(pool.reset_upstream());
    EXPECT_EQ(application.lent, 0);
    FakeDeviceTest::TearDown();
  }

  // Through a pair of functions, which share `life` for as long as the pool holds them.
  void set_functions(application_memory& from, const std::shared_ptr<int>& life = nullptr)
  {
    pool.set_upstream(
      [&from, life](std::size_t bytes, cudaStream_t on) { return from.allocate(on, bytes, 256); },
      [&from](void* address, std::size_t bytes, cudaStream_t on) { from.deallocate(on, address, bytes, 256); });
  }

  application_memory application{device.number};
  cuda::mr::stream_pool& pool = cuda::mr::default_stream_pool(device.number);
};

TEST_F(Upstream, IsAskedOnlyOnAMissAndGetsEverythingBackInATrim)
{
  for (int call = 0; call < 5; ++call)
  {
    use_once(pool, stream, mib);
    use_once(pool, stream, 2 * largest_cached);
  }
  EXPECT_EQ(application.allocations, 1 + 5);
  EXPECT_EQ(application.lent, mib);
  EXPECT_EQ(pool.reserved_bytes(), mib);
  EXPECT_EQ(pool.statistics().path, cuda::mr::stream_pool_path::upstream);
  EXPECT_EQ(pool.trim(), mib);
  EXPECT_EQ(application.lent, 0);
}

TEST_F(Upstream, NeverGetsABusyBlockOutOfOrderHoweverItLeavesTheCache)
{
  fill_cache(pool);
  cudaStream_t gone = new_stream();
  use_once(pool, gone, kib);
  fake::gpu::destroy_stream(gone);
  for (std::size_t bytes = kib; bytes <= largest_cached; bytes *= 2)
  {
    use_once(pool, stream, bytes);
    gpu.finish(stream);
  }
  gpu.finish(device);
  fill_cache(pool);
  EXPECT_LE(application.lent, cache_limit);
}

TEST_F(Upstream, BlocksThatAreOutGoBackWhereTheyCameFromAndKeepThatAlive)
{
  pool.reset_upstream();
  void* const drivers = pool.allocate(stream, kib);
  const auto life     = std::make_shared<int>();
  set_functions(application, life);
  void* const firsts = pool.allocate(stream, kib);
  application_memory second{device.number};
  pool.set_upstream(&second);
  void* const held = pool.allocate(stream, kib);
  use_once(pool, stream, kib);
  pool.deallocate(stream, held, kib);
  void* const seconds = pool.allocate(stream, kib); // Leaves a bin with room for the others.
  EXPECT_EQ(life.use_count(), 2);

  pool.deallocate(stream, drivers, kib);
  pool.deallocate(stream, firsts, kib);
  EXPECT_EQ(application.lent, 0);
  EXPECT_EQ(life.use_count(), 1);
  EXPECT_EQ(pool.statistics().cached_bytes, kib);
  EXPECT_FALSE(pool.reset_upstream());
  EXPECT_EQ(second.lent, kib);
  pool.deallocate(stream, seconds, kib);
  EXPECT_EQ(second.lent, 0);
}

TEST_F(Upstream, LeavesTheDriverAndTheVectorsNoIdleMemory)
{
  const cccl_async::context_scope current{device.primary};
  const whole_scope all;
  const auto keeps_a_vector = [] {
    void* const vector = cccl_async::vector_memory::try_allocate(mib);
    return cccl_async::vector_memory::try_deallocate(vector) || cccl_async::runtime::free_sync(vector) != cudaSuccess;
  };
  pool.reset_upstream();
  EXPECT_TRUE(keeps_a_vector());
  use_once(pool, stream, 2 * largest_cached);
  void* const earlier = pool.allocate(stream, 2 * largest_cached);

  pool.set_upstream(application);
  pool.deallocate(stream, earlier, 2 * largest_cached);
  gpu.finish(stream);
  EXPECT_FALSE(keeps_a_vector());
  EXPECT_EQ(pool.reserved_bytes(), 0);

  void* const storage = cccl_async::try_allocate_for_waiting_call(stream, {kib, 1, 1});
  EXPECT_EQ(application.lent, kib);
  EXPECT_TRUE(cccl_async::try_deallocate_for_waiting_call(stream, storage));
}

TEST_F(Upstream, ThatFailsGetsTheIdleBlocksAndThenItsOwnExceptionReachesTheCaller)
{
  application.quota = cache_limit + 1;
  fill_cache(pool);
  use_once(pool, stream, cache_limit + 1);
  EXPECT_EQ(refusal_of<std::length_error>([&] { return pool.allocate(stream, cache_limit + 2); }), "over the quota");

  application.quota = mib + 1; // Less than its size class.
  use_once(pool, stream, mib + 1);
}

TEST_F(Upstream, UnderCaptureIsCalledEachTimeAndAnEarlierBlockOutlastsTheGraph)
{
  use_once(pool, stream, kib);
  gpu.begin_capture(stream);
  use_once(pool, stream, kib);
  use_once(pool, stream, kib);
  gpu.end_capture(stream);
  EXPECT_EQ(application.allocations, 3);
  EXPECT_EQ(application.lent, kib);

  void* const earlier = pool.allocate(stream, kib);
  gpu.begin_capture(stream);
  pool.deallocate(stream, earlier, kib);
  gpu.end_capture(stream);
  EXPECT_FALSE(pool.reset_upstream());
  EXPECT_EQ(application.lent, kib);
  gpu.destroy_graph(stream);
}

TEST_F(Upstream, IsNotGivenAnotherDevicesStream)
{
  cudaStream_t foreign = gpu.add_stream(*gpu.add_device(device_bytes, true).primary);
  pool.deallocate(foreign, pool.allocate(stream, kib), kib);
  EXPECT_EQ(application.lent, kib);
}

TEST_F(Upstream, ThatIsSynchronousGetsOnlyFinishedBlocksAndIsRefusedWhereNothingMayWait)
{
  struct synchronous
  {
    [[nodiscard]] void* allocate(std::size_t bytes, std::size_t /*alignment*/) const
    {
      return memory.allocate_sync(bytes);
    }

    void deallocate(void* address, std::size_t bytes, std::size_t /*alignment*/) const
    {
      EXPECT_TRUE(fake::gpu::instance().describe(address).is_free_for(nullptr));
      memory.deallocate_sync(address, bytes);
    }

    cuda::mr::stream_pool_ref memory;
  };
  pool.set_upstream(synchronous{application.memory});
  use_once(pool, stream, kib);
  use_once(pool, stream, 2 * largest_cached);

  gpu.begin_capture(stream);
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, kib); }), HasSubstr("upstream is synchronous"));
  gpu.end_capture(stream);
  pool.set_strict(true);
  use_once(pool, stream, kib);
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, mib); }), HasSubstr("upstream is synchronous"));
}

TEST_F(Upstream, NullMisalignmentAndCirclesAreRefused)
{
  const auto refusal = [&] { return refusal_of([&] { return pool.allocate(stream, kib); }); };
  EXPECT_THROW(pool.set_upstream(static_cast<application_memory*>(nullptr)), std::invalid_argument);
  EXPECT_THROW(pool.set_upstream(std::function<void*(std::size_t, cudaStream_t)>{}, [](auto...) {}),
               std::invalid_argument);

  void* answer = nullptr;
  int returned = 0;
  pool.set_upstream([&](std::size_t, cudaStream_t) { return answer; }, [&](auto...) { ++returned; });
  EXPECT_THAT(refusal(), HasSubstr("upstream returned null"));
  answer = cccl_async::aligned_up(&returned, 256) + 8;
  EXPECT_THAT(refusal(), HasSubstr("not aligned"));
  EXPECT_EQ(returned, 1);

  pool.set_upstream(pool);
  EXPECT_THAT(refusal(), HasSubstr("from this same pool"));
  cuda::mr::stream_pool between{device.number};
  between.set_upstream(pool);
  pool.set_upstream(between);
  EXPECT_THAT(refusal(), HasSubstr("from this same pool"));
  cuda::mr::workspace carved{mib, device.number};
  pool.set_upstream(carved);
  EXPECT_THAT(refusal(), HasSubstr("from this same pool"));
  EXPECT_EQ(carved.used_bytes(), 0);
  pool.reset_upstream();
}

TEST_F(Upstream, ServesAnyAlignmentAndDiesWithAPoolOfOnesOwn)
{
  const auto life = std::make_shared<int>();
  {
    const cuda::mr::stream_pool own{device.number};
    own.set_upstream(
      [&, life](std::size_t bytes, cudaStream_t on) { return application.allocate(on, bytes, 256); },
      [&](void* address, std::size_t bytes, cudaStream_t on) { application.deallocate(on, address, bytes, 256); });
    void* const block = own.allocate(stream, kib, 64 * kib);
    EXPECT_EQ(cccl_async::aligned_up(block, 64 * kib), block);
    gpu.use(stream, block, kib);
    own.deallocate(stream, block, kib);
  }
  EXPECT_EQ(life.use_count(), 1);
}

TEST_F(Upstream, IsNotGivenWhatAResetHasTaken)
{
  int returned = 0;
  pool.set_upstream([&](std::size_t bytes, cudaStream_t) { return application.memory.allocate_sync(bytes); },
                    [&](auto...) { ++returned; });
  use_once(pool, stream, kib);
  gpu.reset(device);
  pool.reset_upstream();
  EXPECT_EQ(returned, 0);
  EXPECT_EQ(pool.reserved_bytes(), 0);
}

TEST_F(Upstream, MayChangeWhileThreadsAllocateAndNoEarlierOnesBlockStaysInTheCache)
{
  std::vector<std::weak_ptr<int>> lives;
  std::atomic<bool> done{false};
  on_threads(4, [&](int thread) {
    cudaStream_t own = new_stream();
    for (int turn = 0; thread == 0 && turn < 300; ++turn)
    {
      const auto life = std::make_shared<int>();
      lives.emplace_back(life);
      set_functions(application, life);
      std::this_thread::yield();
    }
    if (thread == 0)
    {
      done = true;
    }
    while (!done)
    {
      pool.deallocate(own, pool.allocate(own, kib), kib);
    }
  });
  EXPECT_EQ(std::count_if(lives.begin(), lives.end(), [](const auto& life) { return !life.expired(); }), 1);
}

} // namespace
} // namespace test
