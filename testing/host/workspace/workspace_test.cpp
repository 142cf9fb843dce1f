// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"

namespace test
{
namespace
{

using cuda::mr::workspace;

class Workspace : public EitherDeviceTest
{
protected:
  // Frees out of order, and leaves a gap that the next block does not fit.
  void sequence(workspace& from)
  {
    void* const first  = from.allocate(stream, 1000);
    void* const second = from.allocate(stream, 100, 4096);
    from.deallocate(stream, first, 1000);
    use_once(from, stream, 500);
    use_once(from, stream, 5000);
    from.deallocate(stream, second, 100, 4096);
  }
};
TEST_ON_EITHER_DEVICE(Workspace);

TEST_P(Workspace, MeasuredSizeIsEnoughAndNotAByteLess)
{
  const std::size_t bytes = workspace::measure([&](workspace& meter) { sequence(meter); });
  EXPECT_EQ(cuda::mr::default_stream_pool(device.number).statistics().in_use_bytes, 0);
  workspace enough{bytes};
  sequence(enough);
  EXPECT_EQ(enough.peak_bytes(), bytes);
  EXPECT_EQ(enough.used_bytes(), 0);

  workspace too_small{bytes - 1};
  EXPECT_THAT(refusal_of([&] { sequence(too_small); }),
              HasSubstr("too small, and needs at least " + std::to_string(bytes) + " bytes"));
}

TEST_P(Workspace, NoCallsMeasureZeroWhichIsAValidSize)
{
  const workspace empty{workspace::measure([](workspace& /*meter*/) {})};
  EXPECT_EQ(empty.capacity(), 0);
  EXPECT_THAT(refusal_of([&] { return empty.allocate(stream, 1); }), HasSubstr("1 B of workspace (it has 0 B"));
}

TEST_P(Workspace, MakesNoAllocationUnderCapture)
{
  workspace storage{mib};
  use_once(storage, stream, mib);
  gpu.begin_capture(stream);
  EXPECT_EQ(gpu.describe(use_once(storage, stream, mib)).from, fake::source::cuda_malloc);
  gpu.end_capture(stream);
  EXPECT_EQ(device.used_bytes, mib);
}

TEST_P(Workspace, StreamsTakeTurnsWithoutTheHostWaiting)
{
  workspace storage{mib};
  cudaStream_t other = new_stream();
  void* const first  = storage.allocate(stream, mib / 2);
  gpu.use(stream, first, mib / 2);
  void* const second = storage.allocate(other, mib / 2);
  gpu.use(other, second, mib / 2);
  storage.deallocate(stream, first, mib / 2);
  storage.deallocate(other, second, mib / 2);
  fake::gpu::destroy_stream(other);

  EXPECT_EQ(use_once(storage, new_stream(), mib), first);
  EXPECT_THAT(gpu.take_faults(), ::testing::IsEmpty());
  EXPECT_EQ(device.waits, 0);
}

TEST_P(Workspace, BranchesOfACaptureTakeTurnsAroundAnotherCaptureAndEagerWork)
{
  workspace storage{mib};
  cudaStream_t branch = new_stream();
  cudaStream_t body   = new_stream();
  use_once(storage, stream, mib);
  gpu.begin_capture(stream);
  gpu.fork_capture(stream, branch);
  use_once(storage, stream, mib);
  gpu.begin_capture(body);
  use_once(storage, body, mib);
  gpu.end_capture(body);
  use_once(storage, branch, mib);
  gpu.end_capture(stream);
  use_once(storage, branch, mib);
  EXPECT_THAT(gpu.take_faults(), ::testing::IsEmpty());
}

TEST_P(Workspace, ManyCapturesLeaveNoEventBehind)
{
  const std::size_t before = gpu.events.size();
  {
    workspace storage{mib};
    for (int graphs = 0; graphs < 100; ++graphs)
    {
      gpu.begin_capture(stream);
      use_once(storage, stream, kib);
      gpu.end_capture(stream);
    }
    EXPECT_LE(gpu.events.size() - before, 32);
  }
  EXPECT_EQ(gpu.events.size(), before);
  EXPECT_EQ(device.used_bytes, 0);
}

TEST_P(Workspace, BorrowedMemoryIsAlignedWaitsForItsOwnDeviceAndStaysItsOwners)
{
  fake::device& second = gpu.add_device(device_bytes, GetParam());
  cudaStream_t theirs  = gpu.add_stream(*second.primary);
  const cuda::mr::stream_pool lender{second.number};
  auto* const memory = static_cast<char*>(lender.allocate_sync(mib));
  {
    workspace storage{memory + 16, mib - 16};
    EXPECT_EQ(storage.capacity(), mib - 256);
    void* const block = storage.allocate_sync(kib);
    gpu.use(theirs, block, kib);
    storage.deallocate(theirs, block, kib);
    storage.deallocate_sync(storage.allocate_sync(kib), kib);
    EXPECT_EQ(second.waits, 1);
    EXPECT_EQ(use_once(storage, theirs, mib - 256), memory + 256);
    EXPECT_EQ((workspace{memory + 16, 100}.capacity()), 0);
  }
  EXPECT_EQ(second.used_bytes, mib);
  lender.deallocate_sync(memory, mib);
  EXPECT_THROW((workspace{nullptr, kib}), std::invalid_argument);
}

TEST_P(Workspace, StreamOfAnotherDeviceIsRefused)
{
  const workspace storage{mib, device.number};
  cudaStream_t foreign = gpu.add_stream(*gpu.add_device(device_bytes, true).primary);
  EXPECT_THAT(refusal_of([&] { return storage.allocate(foreign, kib); }), HasSubstr("another device"));
}

TEST_P(Workspace, SecondFreeIsReportedAndIgnored)
{
  workspace storage{mib};
  void* const block = use_once(storage, stream, kib);
  EXPECT_THAT(stderr_of([&] { storage.deallocate(stream, block, kib); }),
              HasSubstr("is not in use from this workspace"));
}

TEST_P(Workspace, AfterADeviceResetRefusesAndFreesNothing)
{
  auto stale = std::make_unique<workspace>(mib);
  use_once(*stale, stream, kib);
  void* const lost = stale->allocate(stream, kib);
  gpu.reset(device);
  workspace heir{mib}; // Likely at the same address.
  cudaStream_t fresh = new_stream();
  stale->deallocate(fresh, lost, kib);
  EXPECT_THAT(refusal_of([&] { return stale->allocate(fresh, kib); }), HasSubstr("context is destroyed"));
  stale.reset();
  use_once(heir, new_stream(), mib);
  EXPECT_THAT(gpu.take_faults(), ::testing::IsEmpty());
}

TEST_P(Workspace, EagerBlockFreedInACaptureIsWaitedForOnce)
{
  workspace storage{mib};
  void* const block = storage.allocate(stream, mib);
  gpu.use(stream, block, mib);
  gpu.begin_capture(stream);
  storage.deallocate(stream, block, mib);
  use_once(storage, new_stream(), mib);
  use_once(storage, new_stream(), mib);
  gpu.end_capture(stream);
  EXPECT_THAT(gpu.take_faults(), ::testing::IsEmpty());
  EXPECT_EQ(device.waits, 1);
}

TEST_P(Workspace, FailureAtEachCallInTurnSharesNoBusyByteAndLosesNone)
{
  long successes = 0;
  for (bool reached = true; reached; ++successes)
  {
    workspace storage{mib};
    gpu.fail_after(successes, cudaErrorUnknown);
    for (cudaStream_t on : {stream, stream, new_stream(), new_stream()})
    {
      refusal_of([&] { return use_once(storage, on, 256 * kib); });
    }
    reached = gpu.stop_failing();
    use_once(storage, new_stream(), mib);
    ASSERT_THAT(gpu.take_faults(), ::testing::IsEmpty()) << "call " << successes;
  }
  EXPECT_GT(successes, 30);
}

} // namespace
} // namespace test
