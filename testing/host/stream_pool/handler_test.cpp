// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"
#include "support/threads.h"

#include <thrust/memory.h>
#include <thrust/system/cuda/execution_policy.h>

#include <vector>

namespace test
{
namespace
{

// Another allocator holds the whole device, in four pieces.
class Handler : public EitherDeviceTest
{
protected:
  static constexpr std::size_t piece = device_bytes / 4;

  Handler()
  {
    std::generate(held.begin(), held.end(), [&] { return application.allocate_sync(piece); });
  }

  bool release_a_piece()
  {
    const std::scoped_lock lock{mutex};
    if (held.empty())
    {
      return false;
    }
    application.deallocate_sync(held.back(), piece);
    held.pop_back();
    return true;
  }

  cuda::mr::stream_pool application{device.number};
  std::mutex mutex;
  std::vector<void*> held = std::vector<void*>(4);
  int calls               = 0;
};
TEST_ON_EITHER_DEVICE(Handler);

TEST_P(Handler, IsAskedUntilThereIsRoomAndNoLonger)
{
  std::vector<std::size_t> asked;
  pool.set_out_of_memory_handler([&](std::size_t bytes) {
    asked.push_back(bytes);
    return release_a_piece();
  });
  use_once(pool, stream, 2 * piece);
  use_once(pool, stream, 2 * piece);
  pool.deallocate_sync(pool.allocate_sync(3 * piece), 3 * piece);
  EXPECT_THAT(asked, ::testing::ElementsAre(2 * piece, 2 * piece, 3 * piece));
  EXPECT_EQ(pool.statistics().misses, 2);
}

TEST_P(Handler, ThatHasNothingLeftOrNeverAdmitsItEndsInTheUsualRefusal)
{
  for (const bool answer : {false, true})
  {
    calls = 0;
    pool.set_out_of_memory_handler([&](std::size_t /*bytes*/) { return ++calls != 0 && answer; });
    EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, mib); }),
                HasSubstr("(0 B free, pool holds 0 B): out of memory"));
    EXPECT_EQ(calls, answer ? 1000 : 1);
  }
}

TEST_P(Handler, IsNotAskedWhereMemoryWouldNotHelp)
{
  pool.set_out_of_memory_handler([&](std::size_t /*bytes*/) { return ++calls == 0; });
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, 2 * device_bytes); }), HasSubstr("out of memory"));
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, kib, 48); }), HasSubstr("power of two"));
  gpu.begin_capture(stream);
  EXPECT_NE(refusal_of([&] { return pool.allocate(stream, kib); }), "no exception");
  gpu.end_capture(stream);
  EXPECT_EQ(calls, 0);
}

TEST_P(Handler, MayAllocateFreeTrimAndRemoveItself)
{
  pool.set_out_of_memory_handler([&](std::size_t /*bytes*/) {
    ++calls;
    EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, kib); }), HasSubstr("out of memory"));
    release_a_piece();
    use_once(pool, stream, kib);
    pool.trim();
    pool.set_out_of_memory_handler(nullptr);
    return calls == 1;
  });
  use_once(pool, stream, piece);
  EXPECT_THAT(refusal_of([&] { return pool.allocate(stream, 2 * piece); }), HasSubstr("out of memory"));
  EXPECT_EQ(calls, 1);
}

TEST_P(Handler, ExceptionReachesThrustsCallerAndTheNextCallAsksAgain)
{
  const auto borrow = [&] {
    const auto policy = thrust::cuda::par_nosync.on(stream);
    thrust::return_temporary_buffer(policy, thrust::get_temporary_buffer<char>(policy, mib).first, mib);
  };
  cuda::mr::default_stream_pool(device.number).set_out_of_memory_handler([&](std::size_t /*bytes*/) {
    return ++calls == 1 ? throw std::domain_error{"cannot spill"} : release_a_piece();
  });
  EXPECT_EQ(refusal_of<std::domain_error>(borrow), "cannot spill");
  EXPECT_EQ(refusal_of(borrow), "no exception");
  cuda::mr::default_stream_pool(device.number).set_out_of_memory_handler({});
}

TEST_P(Handler, SetterGivesBackTheEarlierOneToCallInTurn)
{
  EXPECT_FALSE(pool.set_out_of_memory_handler([&](std::size_t /*bytes*/) { return release_a_piece(); }));
  cuda::mr::stream_pool::out_of_memory_handler earlier;
  earlier = pool.set_out_of_memory_handler([&](std::size_t bytes) { return ++calls != 0 && earlier(bytes); });
  use_once(pool, stream, piece);
  EXPECT_EQ(calls, 1);
}

TEST_P(Handler, LeavesAnotherStreamsCaptureValid)
{
  pool.set_out_of_memory_handler([&](std::size_t /*bytes*/) {
    return cccl_async::runtime::wait_for_stream(stream) == cudaSuccess && release_a_piece();
  });
  cudaStream_t capturing = new_stream();
  gpu.begin_capture(capturing);
  use_once(pool, stream, piece);
  gpu.end_capture(capturing);
  EXPECT_THAT(gpu.take_faults(), ::testing::IsEmpty());
}

TEST_P(Handler, ServesSeveralThreadsWhileItIsReplaced)
{
  const auto releasing = [&](std::size_t /*bytes*/) { return release_a_piece(); };
  pool.set_out_of_memory_handler(releasing);
  std::atomic<int> served{0};
  on_threads(3, [&](int /*thread*/) {
    pool.set_out_of_memory_handler(releasing);
    served += refusal_of([&] { return use_once(pool, new_stream(), piece / 4); }) == "no exception" ? 1 : 0;
  });
  EXPECT_EQ(served, 3);
}

} // namespace
} // namespace test
