// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What every owner of device memory does about contexts and resets.

#include "fake_device_test.h"
#include "support/owners.h"

namespace test
{
namespace
{

class Owners : public FakeDeviceTest
{
protected:
  cudaStream_t busy_stream_in(fake::context& context)
  {
    cudaStream_t busy = gpu.add_stream(context);
    const std::scoped_lock lock{gpu.mutex};
    ++fake::gpu::resolve(busy).queued;
    return busy;
  }

  bool is_idle(cudaStream_t asked)
  {
    const std::scoped_lock lock{gpu.mutex};
    return fake::gpu::resolve(asked).finished == fake::gpu::resolve(asked).queued;
  }

  template <class Action>
  void with_current(fake::context& context, Action action)
  {
    const cccl_async::context_scope scope{&context};
    action();
  }

  cuda::mr::stream_pool_ref pool = cuda::mr::default_stream_pool(device.number);
  fake::context& own             = gpu.add_context(device, fake::context_kind::user);
};

TEST_F(Owners, WaitForEachContextThatTheyMetAndForNoOther)
{
  for (const owner_kind& kind : owner_kinds())
  {
    SCOPED_TRACE(kind.name);
    fake::context& user      = gpu.add_context(device, fake::context_kind::user);
    fake::context& destroyer = gpu.add_context(device, fake::context_kind::user);
    fake::context& stranger  = gpu.add_context(device, fake::context_kind::user);
    any_owner owner;
    with_current(own, [&] { owner = kind.make(); });
    with_current(user, [&] { owner.use(gpu.add_stream(user)); });
    const std::vector<cudaStream_t> met{busy_stream_in(*device.primary), busy_stream_in(own), busy_stream_in(user),
                                        busy_stream_in(destroyer)};
    cudaStream_t unrelated = busy_stream_in(stranger);
    with_current(destroyer, [&] { owner = {}; });
    for (cudaStream_t busy : met)
    {
      EXPECT_TRUE(is_idle(busy));
    }
    EXPECT_FALSE(is_idle(unrelated));
  }
}

TEST_F(Owners, DoNotTouchAContextThatHasBeenDestroyed)
{
  std::vector<any_owner> owners;
  for (const owner_kind& kind : owner_kinds())
  {
    with_current(own, [&] { owners.push_back(kind.make()); });
  }
  gpu.destroy_context(own);
  owners.clear();
  EXPECT_EQ(pool.statistics().in_use_bytes, 0U);
}

TEST_F(Owners, StatisticsWaitForTheContextOfAStreamThatResetAnArena)
{
  const cuda::mr::arena arena{mib};
  cudaStream_t foreign = gpu.add_stream(own);
  arena.reset(foreign);
  EXPECT_EQ(arena.statistics().used_bytes, 0U);
  EXPECT_TRUE(is_idle(foreign));
}

TEST_F(Owners, LeaveNothingInUseAfterAReset)
{
  cuda::mr::stream_pool given{device.number};
  std::vector<any_owner> owners;
  for (const owner_kind& kind : owner_kinds())
  {
    owners.push_back(kind.make());
  }
  std::vector<cuda::mr::arena> arenas;
  arenas.emplace_back(mib, stream);
  arenas.emplace_back(mib, stream, given);
  arenas.emplace_back(mib, gpu.add_stream(gpu.add_context(device)));
  gpu.reset(device);
  owners.clear();
  arenas.clear();
  for (const cuda::mr::stream_pool_ref used : {pool, cuda::mr::stream_pool_ref{given}})
  {
    EXPECT_EQ(used.statistics().in_use_bytes, 0U);
    used.trim();
    EXPECT_EQ(used.reserved_bytes(), 0U);
  }
}

TEST_F(Owners, FromBeforeAResetDoNotFreeTheHeirOfTheirAddress)
{
  const cccl_async::context_stamp old = {device.primary, device.primary->id - 1};
  for (const bool synchronous : {true, false})
  {
    void* const address = synchronous ? pool.allocate_sync(kib) : pool.allocate(stream, kib);
    deallocate_after_reset(pool, address, old);
    EXPECT_EQ(gpu.describe(address).owner, &device);
    EXPECT_EQ(pool.statistics().in_use_bytes, kib);
    pool.deallocate_sync(address, kib);
  }
}

} // namespace
} // namespace test
