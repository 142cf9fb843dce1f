// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"

#include <memory>

namespace test
{
namespace
{

class Failure : public EitherDeviceTest
{
protected:
  // Goes through a miss, a hit, a large block, eviction, exhaustion, capture, a trim and synchronous memory. Any step
  // may be refused.
  void take_every_path(cuda::mr::stream_pool_ref subject)
  {
    const auto attempt = [&](cudaStream_t on, std::size_t bytes) {
      refusal_of([&] { return use_once(subject, on, bytes); });
    };
    attempt(stream, kib);
    attempt(stream, kib);
    attempt(stream, 2 * mib);
    for (int made = 0; made < 6; ++made)
    {
      cudaStream_t passing = new_stream();
      attempt(passing, largest_cached);
      if (made % 2 == 0)
      {
        gpu.finish(passing);
      }
    }
    attempt(stream, device.total_bytes - mib);
    gpu.begin_capture(stream);
    attempt(stream, kib);
    gpu.end_capture(stream);
    attempt(new_stream(), 100 * mib);
    subject.trim();
    refusal_of([&] {
      subject.deallocate_sync(subject.allocate_sync(kib), kib);
      return 0;
    });
  }

  // Whether the failure was reached.
  bool run_with_failure(long successes, cudaError_t status)
  {
    std::unique_ptr<cuda::mr::stream_pool> subject;
    gpu.fail_after(successes, status);
    refusal_of([&] { subject = std::make_unique<cuda::mr::stream_pool>(device.number); });
    if (subject)
    {
      take_every_path(*subject);
    }
    const bool reached = gpu.stop_failing();
    if (subject)
    {
      EXPECT_NE(use_once(*subject, stream, kib), nullptr);
    }
    return reached;
  }

  // Two things cannot be helped when the driver refuses to free them: a graph's allocation, and the single byte whose
  // free is the wait for the device.
  std::size_t leaked_bytes()
  {
    gpu.finish(device);
    std::size_t bytes = 0;
    for (const auto& [address, record] : gpu.allocations)
    {
      bytes += record.owner == &device && record.from != fake::source::graph && record.bytes > 1 ? record.bytes : 0;
    }
    return bytes;
  }
};
TEST_ON_EITHER_DEVICE(Failure);

TEST_P(Failure, AtEachCallInTurnLosesNothingAndLeavesThePoolUsable)
{
  for (const cudaError_t status : {cudaErrorUnknown, cudaErrorMemoryAllocation})
  {
    long successes = 0;
    for (; run_with_failure(successes, status); ++successes)
    {
      ASSERT_THAT(gpu.take_faults(), ::testing::IsEmpty()) << "call " << successes;
      ASSERT_EQ(leaked_bytes(), 0) << "call " << successes;
    }
    EXPECT_GT(successes, 100);
  }
}

TEST_P(Failure, BlockWhoseFreeFailedGoesBackAfterAReset)
{
  void* const block = pool.allocate(stream, 2 * mib);
  gpu.fail_after(0, cudaErrorLaunchFailure);
  pool.deallocate(stream, block, 2 * mib);
  gpu.reset(device);
  use_once(pool, new_stream(), kib);
  EXPECT_EQ(device.used_bytes, kib);
}

TEST_P(Failure, PassingErrorDoesNotSettleTheDefaultPoolsMode)
{
  gpu.fail_after(0, cudaErrorUnknown);
  EXPECT_THAT(refusal_of([&] { return &cuda::mr::default_stream_pool(device.number); }), HasSubstr("unknown error"));
  EXPECT_EQ(cuda::mr::default_stream_pool(device.number).statistics().uses_driver_pool, GetParam());
}

} // namespace
} // namespace test
