// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Fixtures that give each test a new fake device, and so a new default pool, and fail it on any fault of the model's.

#pragma once

#include "fake/fake_gpu.h"
#include "support/refusal.h"
#include "support/sizes.h"

#include <cuda/stream_pool>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace test
{

using ::testing::HasSubstr;

inline constexpr std::size_t device_bytes   = gib;
inline constexpr std::size_t cache_limit    = device_bytes / 32 / 8;
inline constexpr std::size_t largest_cached = cache_limit / 4;

template <class Call>
std::string stderr_of(Call call)
{
  ::testing::internal::CaptureStderr();
  call();
  return ::testing::internal::GetCapturedStderr();
}

class FakeDeviceTest : public ::testing::Test
{
protected:
  explicit FakeDeviceTest(bool has_pools = true)
      : device(gpu.add_device(device_bytes, has_pools))
  {}

  void TearDown() override
  {
    EXPECT_THAT(gpu.take_faults(), ::testing::IsEmpty());
    EXPECT_EQ(fake::ranges().open, 0);
  }

  cudaStream_t new_stream()
  {
    return gpu.add_stream(*device.primary);
  }

  // Allocates, queues work on the block and frees it, as an algorithm does.
  template <class Resource>
  void* use_once(const Resource& from, cudaStream_t on, std::size_t bytes)
  {
    void* const address = from.allocate(on, bytes);
    gpu.use(on, address, bytes);
    from.deallocate(on, address, bytes);
    return address;
  }

  // Frees a block that is still busy inside a capture, and destroys the graph.
  void leave_to_a_graph(cuda::mr::stream_pool_ref pool, cudaStream_t on, std::size_t bytes)
  {
    void* const block = pool.allocate(on, bytes);
    gpu.use(on, block);
    gpu.begin_capture(on);
    pool.deallocate(on, block, bytes);
    gpu.end_capture(on);
    gpu.destroy_graph(on);
  }

  // Fills the cache with blocks that are still busy on streams of their own.
  void fill_cache(cuda::mr::stream_pool_ref pool)
  {
    for (std::size_t cached = 0; cached < cache_limit; cached += largest_cached)
    {
      use_once(pool, new_stream(), largest_cached);
    }
  }

  fake::gpu& gpu = fake::gpu::instance();
  fake::device& device;
  cudaStream_t stream = new_stream();
};

// Runs with and without memory pools.
class EitherDeviceTest : public FakeDeviceTest, public ::testing::WithParamInterface<bool>
{
protected:
  EitherDeviceTest()
      : FakeDeviceTest(GetParam())
  {}

  cuda::mr::stream_pool pool{device.number};
};

inline std::string device_kind(const ::testing::TestParamInfo<bool>& kind)
{
  return kind.param ? "WithPools" : "WithoutPools";
}

} // namespace test

#define TEST_ON_EITHER_DEVICE(suite) INSTANTIATE_TEST_SUITE_P(, suite, ::testing::Bool(), ::test::device_kind)
