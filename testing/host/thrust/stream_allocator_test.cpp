// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "attachment_test.h"

#include <thrust/allocator_traits.h>
#include <thrust/detail/contiguous_storage.h>
#include <thrust/system/cuda/stream_allocator.h>

namespace test
{
namespace
{

using ::testing::ElementsAre;
using thrust::cuda::stream_allocator;

static_assert(thrust::is_stream_ordered_allocator_v<stream_allocator<int>>);

class StreamAllocator : public AttachmentTest
{
protected:
  using allocator = stream_allocator<int, dual_allocator>;
  using storage   = thrust::detail::contiguous_storage<int, allocator>;

  allocator on(cudaStream_t own)
  {
    return allocator{own, dual_allocator{calls}};
  }

  cudaStream_t other = new_stream();
};

TEST_F(StreamAllocator, TakesFromThePoolOfEachStreamsDevice)
{
  fake::device& second = gpu.add_device(device_bytes, false);
  cudaStream_t foreign = gpu.add_stream(*second.primary);
  stream_allocator<int> ints{stream};

  const auto here  = ints.allocate(10);
  const auto there = ints.allocate_async(10, foreign);
  EXPECT_EQ(gpu.describe(here.get()).owner, &device);
  EXPECT_EQ(gpu.describe(there.get()).owner, &second);
  ints.deallocate(here, 10);
  ints.deallocate_async(there, 10, cuda::stream_ref{foreign});
  EXPECT_EQ(use_once(cuda::mr::default_stream_pool(device.number), stream, 40), here.get());
}

TEST_F(StreamAllocator, RebindingKeepsTheStreamWhichDecidesEquality)
{
  const stream_allocator<int> ints{stream};
  EXPECT_EQ(stream_allocator<char>{ints}.stream(), stream);
  EXPECT_TRUE(ints == stream_allocator<int>{cuda::stream_ref{stream}});
  EXPECT_TRUE(ints != stream_allocator<int>{other});
  EXPECT_EQ(stream_allocator<int>{}.stream(), cudaStreamLegacy);
}

TEST_F(StreamAllocator, AttachedToParUsesThePolicysStreamRatherThanItsOwn)
{
  borrow_once(thrust::cuda::par(on(other)).on(stream));
  EXPECT_TRUE(calls.saw_only(stream));
}

TEST_F(StreamAllocator, SwappedStorageIsFreedOnTheStreamThatAllocatedIt)
{
  {
    storage first(10, on(stream));
    storage second(20, on(other));
    first.swap(second);
    first.deallocate();
  }
  EXPECT_THAT(calls.frees, ElementsAre(other, stream));
}

TEST_F(StreamAllocator, MovedStorageIsFreedOnTheStreamThatAllocatedIt)
{
  {
    storage target(10, on(stream));
    storage moved(20, on(other));
    target = std::move(moved);
    EXPECT_THAT(calls.frees, ElementsAre(stream));
  }
  EXPECT_THAT(calls.frees, ElementsAre(stream, other));
}

} // namespace
} // namespace test
