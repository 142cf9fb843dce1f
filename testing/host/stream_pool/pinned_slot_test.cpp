// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"
#include "support/threads.h"

#include <cuda/__stream_pool/pinned_slot.h>

#include <cstring>

namespace test
{
namespace
{

using cccl_async::pinned_slot;
using PinnedSlot = FakeDeviceTest;

pinned_slot* used_once(cudaStream_t stream)
{
  pinned_slot* const slot = pinned_slot::take(stream);
  if (slot != nullptr)
  {
    slot->give_back();
  }
  return slot;
}

TEST_F(PinnedSlot, IsAlignedWholeAndKnownByBothAddresses)
{
  const pinned_slot* const slot = used_once(stream);
  const auto host               = reinterpret_cast<std::uintptr_t>(slot->on_host());
  EXPECT_EQ(host % pinned_slot::capacity, 0);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(slot->on_device()), host + fake::mapping_offset);
  std::memset(slot->on_host(), 1, pinned_slot::capacity);
}

TEST_F(PinnedSlot, ServesEveryStreamAndThreadOfItsContext)
{
  const pinned_slot* const first = used_once(stream);
  EXPECT_EQ(used_once(new_stream()), first);
  std::thread{[&] { EXPECT_EQ(used_once(stream), first); }}.join();
  EXPECT_EQ(device.mapping_attempts, 1);
}

TEST_F(PinnedSlot, NestedCallsGetOneEach)
{
  pinned_slot* const outer = pinned_slot::take(stream);
  EXPECT_NE(used_once(stream), outer);
  outer->give_back();
}

TEST_F(PinnedSlot, IsNotUsedOnAnotherDeviceOrAfterAReset)
{
  const pinned_slot* const first = used_once(stream);
  fake::device& other            = gpu.add_device(device_bytes, true);
  EXPECT_NE(used_once(gpu.add_stream(*other.primary)), first);
  EXPECT_EQ(other.mapping_attempts, 1);
  EXPECT_EQ(used_once(stream), first);
  gpu.reset(device);
  EXPECT_NE(used_once(new_stream()), first);
}

TEST_F(PinnedSlot, DeviceThatCannotMapHostMemoryIsAskedOnce)
{
  device.maps_host_memory = false;
  EXPECT_EQ(used_once(stream), nullptr);
  EXPECT_EQ(used_once(stream), nullptr);
  EXPECT_EQ(device.mapping_attempts, 1);
}

TEST_F(PinnedSlot, RefusalOfOneMoreLeavesTheOthersInUse)
{
  pinned_slot* const outer = pinned_slot::take(stream);
  device.maps_host_memory  = false;
  EXPECT_EQ(used_once(stream), nullptr);
  outer->give_back();
  EXPECT_EQ(used_once(stream), outer);
}

TEST_F(PinnedSlot, FirstUseLeavesAnotherStreamsCaptureValid)
{
  cudaStream_t capturing = new_stream();
  gpu.begin_capture(capturing);
  pinned_slot* const slot = pinned_slot::take(stream);
  ASSERT_NE(slot, nullptr);
  slot->give_back_after(stream);
  gpu.end_capture(capturing);
}

TEST_F(PinnedSlot, AbandonedOneIsReusedOnlyAfterAWait)
{
  pinned_slot* const slot = pinned_slot::take(stream);
  slot->give_back_after(stream);
  EXPECT_EQ(device.waits, 1);
  ASSERT_EQ(pinned_slot::take(stream), slot);
  gpu.fail_after(0, cudaErrorUnknown);
  slot->give_back_after(stream);
  EXPECT_NE(used_once(stream), slot);
}

TEST_F(PinnedSlot, AFailureAtAnyCallGivesNoSlot)
{
  for (long successes = 0;; ++successes)
  {
    cudaStream_t fresh = gpu.add_stream(gpu.add_context(device));
    gpu.fail_after(successes, cudaErrorUnknown);
    const pinned_slot* const slot = used_once(fresh);
    const bool failed             = gpu.stop_failing();
    EXPECT_EQ(slot == nullptr, failed);
    if (!failed)
    {
      break;
    }
  }
}

TEST_F(PinnedSlot, ThreadsNeverShareOne)
{
  on_threads(8, [&](int thread) {
    for (int call = 0; call < 2000; ++call)
    {
      pinned_slot* const slot = pinned_slot::take(stream);
      auto& value             = *static_cast<volatile int*>(slot->on_host());
      value                   = thread;
      std::this_thread::yield();
      ASSERT_EQ(value, thread);
      slot->give_back();
    }
  });
}

} // namespace
} // namespace test
