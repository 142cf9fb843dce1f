// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "attachment_test.h"
#include "support/threads.h"

#include <thrust/system/cuda/default_resource.h>
#include <thrust/system/cuda/stream_allocator.h>

namespace test
{
namespace
{

using thrust::cuda::par_nosync;
using thrust::cuda::reset_default_resource;
using thrust::cuda::set_default_resource;

class DefaultResource : public AttachmentTest
{
protected:
  void TearDown() override
  {
    AttachmentTest::TearDown();
    reset_default_resource(device.number);
    EXPECT_EQ(cccl_async::active_router.load(), nullptr);
  }

  [[nodiscard]] cuda::mr::stream_pool::statistics_type pool() const
  {
    return cuda::mr::default_stream_pool(device.number).statistics();
  }
};

TEST_F(DefaultResource, OfEveryShapeServesPlainCallsOnTheirStream)
{
  stream_first_resource pointee{&calls};
  const auto serves = [&](auto resource) {
    set_default_resource(device.number, resource);
    borrow_once(par_nosync.on(stream));
  };
  serves(dual_allocator{calls});
  serves(fancy_allocator{&calls});
  serves(stream_last_resource{&calls});
  serves(&pointee);
  EXPECT_EQ(calls.allocations.size(), 4);
  EXPECT_TRUE(calls.saw_only(stream));
  EXPECT_EQ(pointee.last_alignment, 256);
  EXPECT_EQ(device.pools.size(), 0);
}

TEST_F(DefaultResource, ServesOnlyItsDeviceAndOnlyUntilItIsReset)
{
  borrow_once(par_nosync.on(stream));
  cuda::mr::stream_pool own{device.number};
  set_default_resource(device.number, own);
  borrow_once(par_nosync.on(stream));
  thrust::cuda::stream_allocator<int> allocator{stream};
  allocator.deallocate(allocator.allocate(100), 100);
  borrow_once(par_nosync.on(gpu.add_stream(*gpu.add_device(device_bytes, true).primary)));
  EXPECT_TRUE(pool().bypassed);
  EXPECT_FALSE(own.statistics().bypassed);

  reset_default_resource(device.number);
  borrow_once(par_nosync.on(stream));
  EXPECT_FALSE(pool().bypassed);
  EXPECT_EQ(pool().hits + pool().misses, 2);
  EXPECT_EQ(own.statistics().hits + own.statistics().misses, 2);
}

TEST_F(DefaultResource, BlocksGoBackWhereTheyCameFromAndKeepThatAlive)
{
  struct watched : stream_last_resource
  {
    std::shared_ptr<int> life;
  };
  auto life = std::make_shared<int>();
  thrust::cuda::stream_allocator<char> allocator{stream};
  const auto pooled = allocator.allocate(kib);
  cuda::mr::stream_pool upstream{device.number};
  set_default_resource(device.number, upstream);
  allocator.deallocate(pooled, kib);
  EXPECT_EQ(pool().cached_bytes, kib);

  set_default_resource(device.number, watched{{&calls}, life});
  auto policy       = par_nosync.on(stream);
  const auto buffer = thrust::get_temporary_buffer<int>(policy, 100);
  reset_default_resource(device.number);
  EXPECT_EQ(life.use_count(), 2);
  thrust::return_temporary_buffer(policy, buffer.first, buffer.second);
  EXPECT_TRUE(calls.saw_only(stream));
  EXPECT_EQ(life.use_count(), 1);
}

TEST_F(DefaultResource, CarvedOutOfAnothersBlockGetsItsOwnBack)
{
  cuda::mr::stream_pool own{device.number};
  set_default_resource(device.number, own);
  thrust::cuda::stream_allocator<char> allocator{stream};
  const auto whole = allocator.allocate(mib);
  cuda::mr::workspace carved{whole.get(), mib};
  set_default_resource(device.number, carved);
  borrow_once(par_nosync.on(stream));
  EXPECT_EQ(carved.used_bytes(), 0);
  EXPECT_EQ(own.statistics().in_use_bytes, mib);
  allocator.deallocate(whole, mib);
  EXPECT_EQ(own.statistics().in_use_bytes, 0);
}

TEST_F(DefaultResource, ThatSitsOnTheDefaultReachesThePool)
{
  set_default_resource(device.number, thrust::cuda::stream_allocator<char>{});
  borrow_once(par_nosync.on(stream));
  borrow_once(par_nosync.on(stream));
  EXPECT_EQ(pool().hits, 1);
  EXPECT_EQ(pool().in_use_bytes, 0);
}

TEST_F(DefaultResource, NullMisalignmentAndOverflowAreRefusedAndAThrowingFreeIsSwallowed)
{
  struct alignas(64) line
  {
    char first;
  };
  const auto policy = par_nosync.on(stream);
  set_default_resource(device.number, dual_allocator{calls});
  memory.throws_on_free = true;
  borrow_once(policy);
  EXPECT_THAT(refusal_of([&] { borrow_once<line>(policy); }), HasSubstr("not aligned"));
  EXPECT_THAT(refusal_of([&] { borrow_once(policy, -1); }), HasSubstr("the size overflows"));
  memory.returns_null = true;
  EXPECT_THAT(refusal_of([&] { borrow_once(policy); }), HasSubstr("default resource returned null"));
}

TEST_F(DefaultResource, ItsOwnExceptionReachesTheCaller)
{
  cuda::mr::workspace small{kib};
  set_default_resource(device.number, small);
  EXPECT_THAT(refusal_of([&] { borrow_once(par_nosync.on(stream), 1000); }), HasSubstr("too small"));
  borrow_once(par_nosync.on(stream), 100);
  EXPECT_EQ(small.peak_bytes(), 400);
}

TEST_F(DefaultResource, MissingDeviceOrNullIsRefused)
{
  EXPECT_THROW(set_default_resource(-1, dual_allocator{calls}), std::invalid_argument);
  EXPECT_THROW(set_default_resource(device.number + 1, dual_allocator{calls}), std::invalid_argument);
  EXPECT_THROW(set_default_resource(device.number, static_cast<dual_allocator*>(nullptr)), std::invalid_argument);
}

TEST_F(DefaultResource, MayChangeWhileThreadsAllocate)
{
  cuda::mr::stream_pool own{device.number};
  on_threads(4, [&](int thread) {
    for (int call = 0; call < 3000; ++call)
    {
      if (thread == 0)
      {
        call % 2 == 0 ? set_default_resource(device.number, own) : reset_default_resource(device.number);
      }
      borrow_once(par_nosync.on(stream));
    }
  });
  EXPECT_GT(own.statistics().hits, 0);
  EXPECT_EQ(own.statistics().in_use_bytes, 0);
  EXPECT_EQ(pool().in_use_bytes, 0);
}

} // namespace
} // namespace test
