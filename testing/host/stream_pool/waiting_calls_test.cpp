// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"
#include "support/whole_scope.h"

#include <cuda/__stream_pool/waiting_calls.h>

namespace test
{
namespace
{

class WaitingCall : public EitherDeviceTest
{
protected:
  void* take(std::size_t bytes)
  {
    return cccl_async::try_allocate_for_waiting_call(stream, {bytes, 1, 1});
  }

  bool give_back(void* address)
  {
    return cccl_async::try_deallocate_for_waiting_call(stream, address);
  }

  cccl_async::context_scope current{device.primary};
  cuda::mr::stream_pool& shared = cuda::mr::default_stream_pool(device.number);
  whole_scope all;
};

TEST_ON_EITHER_DEVICE(WaitingCall);

TEST_P(WaitingCall, LeavesNoMoreThanTheRetentionWithoutALaterWait)
{
  void* const large = take(device_bytes / 2);
  gpu.use(stream, large);
  gpu.finish(stream);
  EXPECT_TRUE(give_back(large));
  EXPECT_LE(shared.reserved_bytes(), shared.settings().retention);
}

TEST_P(WaitingCall, RefusalIsLeftToTheBase)
{
  EXPECT_EQ(take(2 * device_bytes), nullptr);
  shared.set_fallback(true);
  shared.set_strict(true);
  EXPECT_EQ(take(kib), nullptr);
}

TEST_P(WaitingCall, RecordFromBeforeAResetDoesNotClaimTheBasesMemory)
{
  shared.set_fallback(true);
  void* const earlier = take(kib);
  EXPECT_TRUE(give_back(earlier));
  gpu.reset(device);
  stream = new_stream();
  EXPECT_FALSE(give_back(earlier));
}

} // namespace
} // namespace test
