// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// thrust::allocator_traits passes the stream to an allocator that takes one.

#include <thrust/allocator_traits.h>

#include <unittest/unittest.h>

#include <memory>
#include <vector>

namespace
{

struct stream_noting_allocator : std::allocator<int>
{
  int* allocate_async(std::size_t count, cudaStream_t stream)
  {
    streams.push_back(stream);
    return allocate(count);
  }

  void deallocate_async(int* address, std::size_t count, cudaStream_t stream)
  {
    streams.push_back(stream);
    deallocate(address, count);
  }

  std::vector<cudaStream_t> streams;
};

} // namespace

void TestTraitsPassEachCallsStream()
{
  using traits = thrust::allocator_traits<stream_noting_allocator>;
  static_assert(thrust::is_stream_ordered_allocator_v<stream_noting_allocator>);

  stream_noting_allocator allocator;
  traits::deallocate_async(allocator, traits::allocate_async(allocator, 4, cudaStreamLegacy), 4, cudaStreamPerThread);
  ASSERT_EQUAL((allocator.streams == std::vector<cudaStream_t>{cudaStreamLegacy, cudaStreamPerThread}), true);
}
DECLARE_UNITTEST(TestTraitsPassEachCallsStream);

void TestTraitsServeAnAllocatorWithoutStreams()
{
  using traits = thrust::allocator_traits<std::allocator<int>>;
  static_assert(!thrust::is_stream_ordered_allocator_v<std::allocator<int>>);

  std::allocator<int> allocator;
  int* const block     = traits::allocate_async(allocator, 4, cudaStreamLegacy);
  const bool was_given = block != nullptr;
  traits::deallocate_async(allocator, block, 4, cudaStreamLegacy);
  ASSERT_EQUAL(was_given, true);
}
DECLARE_UNITTEST(TestTraitsServeAnAllocatorWithoutStreams);
