// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "gpu/support/gpu_test.h"
#include "gpu/support/memory.h"

#include <cstdint>
#include <thread>

namespace test
{
namespace
{

using Pool = GpuTest;

TEST_F(Pool, RecycledStreamHandleDoesNotReuseBusyBlock)
{
  stream_owner first = make_stream();
  void* const busy   = use_once(default_pool(), first.get(), mib);
  const gate held{first.get()};
  EXPECT_EQ(use_once(default_pool(), first.get(), mib), busy);
  first.reset();

  const stream_owner second = make_stream();
  EXPECT_NE(use_once(default_pool(), second.get(), mib), busy);
  EXPECT_TRUE(held.is_shut());
}

TEST_F(Pool, PerThreadStreamsShareAHandleButNoBlock)
{
  void* const mine = use_once(default_pool(), cudaStreamPerThread, mib);
  const gate held{cudaStreamPerThread};
  EXPECT_EQ(use_once(default_pool(), cudaStreamPerThread, mib), mine);
  std::thread{[&] {
    EXPECT_NE(use_once(default_pool(), cudaStreamPerThread, mib), mine);
    check(cudaStreamSynchronize(cudaStreamPerThread));
  }}.join();
  EXPECT_TRUE(held.is_shut());
}

TEST_F(Pool, FreeOnTheLegacyStreamOrdersBlockingStreamsHoweverWarm)
{
  const stream_owner earlier = make_stream(cudaStreamDefault);
  const stream_owner later   = make_stream(cudaStreamDefault);
  for (unsigned call = 0; call < 2 * cccl_async::cache::least_fences; ++call)
  {
    use_once(default_pool(), cudaStreamLegacy, kib);
  }
  void* const block = default_pool().allocate(cudaStreamLegacy, kib);
  const gate held{earlier.get(), gate::brief};
  default_pool().deallocate(cudaStreamLegacy, block, kib);

  EXPECT_EQ(default_pool().allocate(cudaStreamLegacy, kib), block);
  check(cudaMemsetAsync(block, 0, kib, later.get()));
  check(cudaStreamSynchronize(later.get()));
  EXPECT_FALSE(held.is_shut());
  default_pool().deallocate(cudaStreamLegacy, block, kib);
}

TEST_F(Pool, OverAlignedBlocksAreAlignedAndWhole)
{
  for (std::size_t alignment = 1; alignment <= 16 * mib; alignment *= 4)
  {
    EXPECT_TRUE(is_aligned(use_once(default_pool(), stream, 1000, alignment), alignment)) << alignment;
  }
}

TEST_F(Pool, DevicesDefaultPoolIsUntouched)
{
  use_once(default_pool(), stream, mib);
  default_pool().trim();
  cudaMemPool_t theirs = nullptr;
  if (cudaDeviceGetDefaultMemPool(&theirs, 0) != cudaSuccess)
  {
    cudaGetLastError();
    GTEST_SKIP() << "no memory pools";
  }
  for (const auto attribute : {cudaMemPoolAttrReleaseThreshold, cudaMemPoolAttrReservedMemHigh})
  {
    std::uint64_t value = 1;
    check(cudaMemPoolGetAttribute(theirs, attribute, &value));
    EXPECT_EQ(value, 0);
  }
}

TEST_F(Pool, MoreThanTheDeviceHasIsRefusedWithFiguresAndNoStaleError)
{
  EXPECT_THAT(refusal_of([&] { return default_pool().allocate(stream, 4096 * gib); }),
              ::testing::ContainsRegex("4.0 TiB of memory on device 0 \\([0-9.]+ [MG]iB free, pool holds"));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_NE(use_once(default_pool(), stream, mib), nullptr);
}

// These take all of the device's memory, so no other test runs beside them.
using WholeDevice = GpuTest;

TEST_F(WholeDevice, IdleMemoryIsGivenUpBeforeRefusing)
{
  cuda::mr::stream_pool pool{0};
  const std::size_t available = free_memory();
  const stream_owner other    = make_stream();
  for (std::size_t bytes = available / 2048; bytes > mib; bytes /= 2)
  {
    use_once(pool, other.get(), bytes);
  }
  use_once(pool, other.get(), available / 64);
  ASSERT_EQ(pool.statistics().cached_bytes > available / 2048, pool.settings().caching);

  EXPECT_NE(use_once(pool, stream, available - available / 2048), nullptr);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_THAT(refusal_of([&] { return use_once(pool, stream, available + 64 * mib); }), HasSubstr("out of memory"));
}

// The pool frees busy blocks after these waits, so they must be real ones.
TEST_F(WholeDevice, WaitForTheDeviceIsRealAlsoWithNoByteLeft)
{
  const auto waits_for = [&](stream_owner busy) {
    const gate held{busy.get(), gate::brief};
    busy.reset();
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    const bool waited    = cccl_async::wait_for_device(0) && !held.is_shut();
    cudaGraph_t survivor = nullptr;
    check(cudaStreamEndCapture(stream, &survivor));
    check(cudaGraphDestroy(survivor));
    return waited;
  };
  EXPECT_TRUE(waits_for(make_stream()));

  stream_owner made_in_time = make_stream();
  std::vector<void*> hogs;
  for (std::size_t bytes = free_memory(); bytes > 0; bytes /= 2)
  {
    for (void* hog = nullptr; cudaMalloc(&hog, bytes) == cudaSuccess;)
    {
      hogs.push_back(hog);
    }
  }
  cudaGetLastError();
  EXPECT_TRUE(waits_for(std::move(made_in_time)));
  std::for_each(hogs.begin(), hogs.end(), cudaFree);
}

using PoolOverUpstream = GpuWithPoolsTest;

TEST_F(PoolOverUpstream, RecoversFromItsFailureWithNoErrorLeftAndIsCaptured)
{
  const driver_pool_owner capped = make_driver_pool(32 * mib);
  const cuda::mr::stream_pool over{0};
  over.set_upstream(
    [&](std::size_t bytes, cudaStream_t on) {
      void* address = nullptr;
      return cudaMallocFromPoolAsync(&address, bytes, capped.get(), on) == cudaSuccess ? address : nullptr;
    },
    [](void* address, std::size_t /*bytes*/, cudaStream_t on) { check(cudaFreeAsync(address, on)); });
  const auto use = [&](std::size_t bytes) {
    void* const block = over.allocate(stream, bytes);
    check(cudaMemsetAsync(block, 1, bytes, stream));
    over.deallocate(stream, block, bytes);
  };
  use(16 * mib);
  use(24 * mib);
  EXPECT_EQ(over.statistics().cached_bytes, 0);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);

  const graph captured{stream, [&] { use(mib); }};
  captured.launch(stream);
  EXPECT_TRUE(over.reset_upstream());
}

} // namespace
} // namespace test
