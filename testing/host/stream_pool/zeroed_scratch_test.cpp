// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A kernel always finds its scratch zeroed, and a warm one needs no memset for that.

#include "fake_device_test.h"

#include <cuda/__stream_pool/zeroed_scratch.h>

#include <algorithm>
#include <cstring>
#include <functional>

namespace test
{
namespace
{

using cccl_async::zeroed_scratch;

constexpr std::size_t usual_bytes = 16 * kib;

class ZeroedScratch : public EitherDeviceTest
{
protected:
  enum class launch : unsigned char
  {
    succeeds,
    fails
  };

  // Does what a kernel does. Says whether it found zeroes.
  bool run_kernel(cudaStream_t on, launch outcome = launch::succeeds, std::size_t bytes = usual_bytes)
  {
    zeroed_scratch scratch{cccl_async::inspect_stream(on), nullptr};
    if (!scratch.take(bytes))
    {
      return false;
    }
    char* const own     = static_cast<char*>(scratch.zeroed());
    const bool was_zero = std::all_of(own, own + bytes, std::logical_not<>{});
    block               = std::min(scratch.zeroed(), scratch.to_zero());
    if (outcome == launch::succeeds)
    {
      gpu.use(on, block);
      std::memset(own, 1, scratch.half_bytes());
      std::memset(scratch.to_zero(), 0, scratch.half_bytes());
      scratch.swap_halves();
    }
    return was_zero;
  }

  void* scribble(cudaStream_t on)
  {
    void* const address = use_once(shared, on, 2 * usual_bytes);
    return std::memset(address, 1, 2 * usual_bytes);
  }

  cuda::mr::stream_pool& shared = cuda::mr::default_stream_pool(device.number);
  void* block                   = nullptr;
};

TEST_ON_EITHER_DEVICE(ZeroedScratch);

TEST_P(ZeroedScratch, WarmKernelsShareOneBlockAndQueueNoMemset)
{
  EXPECT_TRUE(run_kernel(stream));
  const auto queued = fake::gpu::resolve(stream).queued;
  for (int kernel = 0; kernel < 5; ++kernel)
  {
    EXPECT_TRUE(run_kernel(stream));
  }
  EXPECT_EQ(fake::gpu::resolve(stream).queued - queued, 5);
  EXPECT_EQ(shared.statistics().driver_allocations, 1);
  EXPECT_EQ(shared.statistics().in_use_bytes, 0);
}

TEST_P(ZeroedScratch, NoOtherRequestOfTheStreamGetsIt)
{
  EXPECT_TRUE(run_kernel(stream));
  EXPECT_NE(scribble(stream), block);
  EXPECT_TRUE(run_kernel(stream));
}

TEST_P(ZeroedScratch, KernelsThatNeedLessShareTheBlock)
{
  for (const std::size_t bytes : {8000U, 300U, 8000U, 1U, 5000U, 8192U})
  {
    EXPECT_TRUE(run_kernel(stream, launch::succeeds, bytes)) << bytes;
  }
  EXPECT_EQ(shared.statistics().driver_allocations, 1);
}

TEST_P(ZeroedScratch, FailedLaunchHarmsNoLaterKernel)
{
  for (int kernel = 0; kernel < 8; ++kernel)
  {
    EXPECT_TRUE(run_kernel(stream, kernel % 3 == 0 ? launch::fails : launch::succeeds));
  }
}

TEST_P(ZeroedScratch, IsZeroedAgainAfterATrim)
{
  EXPECT_TRUE(run_kernel(stream));
  shared.trim();
  EXPECT_EQ(shared.reserved_bytes(), 0);
  scribble(stream);
  shared.trim();
  EXPECT_TRUE(run_kernel(stream));
}

TEST_P(ZeroedScratch, IsZeroedAgainAfterAFullCacheHasLentItToOthers)
{
  constexpr std::size_t blocks = cache_limit / (2 * usual_bytes);
  for (std::size_t turn = 0; turn < 6 * blocks; ++turn)
  {
    cudaStream_t passing = new_stream();
    if (turn / (2 * blocks) == 1)
    {
      scribble(passing);
    }
    else
    {
      ASSERT_TRUE(run_kernel(passing)) << turn;
    }
    gpu.finish(passing);
  }
  EXPECT_EQ(shared.statistics().driver_allocations, blocks);
}

TEST_P(ZeroedScratch, NeedsNoMemsetWhenItComesFromAnotherStreamsKernel)
{
  constexpr std::size_t blocks = cache_limit / (2 * usual_bytes);
  for (std::size_t turn = 0; turn < 3 * blocks; ++turn)
  {
    cudaStream_t passing = new_stream();
    ASSERT_TRUE(run_kernel(passing)) << turn;
    EXPECT_TRUE(turn < blocks || fake::gpu::resolve(passing).queued == 1) << turn;
    gpu.finish(passing);
  }
}

} // namespace
} // namespace test
