// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "attachment_test.h"
#include "support/caller_shapes.h"

#include <thrust/allocator_traits.h>
#include <thrust/device_allocator.h>

#include <future>

namespace test
{
namespace
{

struct promising_allocator : dual_allocator
{
  static std::future<char*> allocate_async(std::size_t count, cudaStream_t stream); // NOLINT(bugprone-derived-method-*)
};

static_assert(thrust::is_stream_ordered_allocator_v<dual_allocator>);
static_assert(thrust::is_stream_ordered_allocator<fancy_allocator&>::value);
static_assert(!thrust::is_stream_ordered_allocator_v<half_allocator>);
static_assert(!thrust::is_stream_ordered_allocator_v<hinted_allocator>);
static_assert(!thrust::is_stream_ordered_allocator_v<overriding_allocator>);
static_assert(!thrust::is_stream_ordered_allocator_v<promising_allocator>);
static_assert(!thrust::is_stream_ordered_allocator_v<thrust::device_allocator<int>>);
static_assert(!thrust::is_stream_ordered_allocator_v<stream_last_resource>);
static_assert(!thrust::is_stream_ordered_allocator_v<int>);
static_assert(std::is_same_v<thrust::allocator_traits<fancy_allocator>::pointer, thrust::device_ptr<double>>);
static_assert(std::is_same_v<thrust::allocator_traits<std::allocator<int>>::rebind_traits<char>,
                             thrust::allocator_traits<std::allocator<char>>>);

class Traits : public AttachmentTest
{
protected:
  template <class Allocator, class Stream>
  static void round_trip(Allocator allocator, Stream on)
  {
    using traits = thrust::allocator_traits<Allocator>;
    traits::deallocate_async(allocator, traits::allocate_async(allocator, 10, on), 10, on);
#if CCCL_ASYNC_DETAIL_HAS_THRUST_ALLOCATOR_TRAITS
    using internal = thrust::detail::allocator_traits<Allocator>;
    internal::deallocate_async(allocator, internal::allocate_async(allocator, 10, on), 10, on);
#endif
  }
};

TEST_F(Traits, UseTheStreamOrderedPairWithEitherKindOfStream)
{
  round_trip(dual_allocator{calls}, stream);
  round_trip(dual_allocator{calls}, cuda::stream_ref{stream});
  round_trip(fancy_allocator{&calls}, stream);
  round_trip(fancy_allocator{&calls}, cuda::stream_ref{stream});
  EXPECT_TRUE(calls.saw_only(stream));
  EXPECT_EQ(calls.last_bytes, 10 * sizeof(double));
}

TEST_F(Traits, FallBackToTheSynchronousPair)
{
  round_trip(synchronous_allocator{calls}, stream);
  round_trip(hinted_allocator{calls}, stream);
  round_trip(half_allocator{calls}, stream);
  round_trip(overriding_allocator{calls}, stream);
  EXPECT_TRUE(calls.saw_only({}));
}

TEST_F(Traits, SynchronousCallsStaySynchronous)
{
  using traits = thrust::allocator_traits<dual_allocator>;
  dual_allocator allocator{calls};
  traits::deallocate(allocator, traits::allocate(allocator, 10), 10);
  EXPECT_TRUE(calls.saw_only({}));
}

} // namespace
} // namespace test
