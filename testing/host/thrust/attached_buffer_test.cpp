// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "attachment_test.h"
#include "support/opted_in.h"

#include <thrust/detail/temporary_array.h>
#include <thrust/mr/allocator.h>

namespace test
{
namespace
{

using thrust::cuda::par;
using thrust::cuda::par_nosync;

using Attached = AttachmentTest;

template <class Source>
class EachSource : public AttachmentTest
{
protected:
  Source make()
  {
    if constexpr (std::is_aggregate_v<Source>)
    {
      return Source{&calls};
    }
    else
    {
      return Source{calls};
    }
  }
};
using Sources = ::testing::Types<dual_allocator, fancy_allocator, stream_last_resource, stream_first_resource>;
TYPED_TEST_SUITE(EachSource, Sources, ::testing::internal::DefaultNameGenerator);

TYPED_TEST(EachSource, IsUsedOnThePolicysStreamByValueReferenceAndPointer)
{
  TypeParam source = this->make();
  this->borrow_once(par_nosync(this->make()).on(this->stream));
  this->borrow_once(par_nosync(source).on(this->stream));
  this->borrow_once(par_nosync(std::as_const(source)).on(this->stream));
  this->borrow_once(par_nosync(&source).on(this->stream));
  EXPECT_EQ(this->calls.allocations.size(), 4);
  EXPECT_TRUE(this->calls.saw_only(this->stream));
  EXPECT_EQ(this->calls.last_bytes, 100 * sizeof(int));
}

TYPED_TEST(EachSource, MayMakeAnyCudaCallBesideACapture)
{
  cudaStream_t capturing = this->new_stream();
  this->memory.on_call   = [&] { EXPECT_EQ(cccl_async::runtime::wait_for_stream(this->stream), cudaSuccess); };
  this->gpu.begin_capture(capturing);
  this->borrow_once(par_nosync(this->make()).on(this->stream));
  this->gpu.end_capture(capturing);
}

TYPED_TEST(EachSource, IsUsedOnTheDefaultStreamWithoutOn)
{
  this->borrow_once(par_nosync(this->make()));
  EXPECT_TRUE(this->calls.saw_only(cudaStreamLegacy));
}

TYPED_TEST(EachSource, NullAndOverflowAreBadAlloc)
{
  const auto policy = par_nosync(this->make()).on(this->stream);
  EXPECT_THAT(refusal_of([&] { return thrust::get_temporary_buffer<double>(policy, (std::ptrdiff_t{1} << 61) + 4); }),
              HasSubstr("x 8 bytes: the size overflows"));
  EXPECT_TRUE(this->calls.allocations.empty());
  this->memory.returns_null = true;
  EXPECT_THAT(refusal_of([&] { return thrust::get_temporary_buffer<int>(policy, 10); }), HasSubstr("returned null"));
}

TYPED_TEST(EachSource, FreeThatThrowsIsSwallowed)
{
  this->memory.throws_on_free = true;
  EXPECT_NO_THROW(this->borrow_once(par_nosync(this->make()).on(this->stream)));
  EXPECT_TRUE(this->calls.saw_only(this->stream));
}

TYPED_TEST(EachSource, MisalignedBlockIsReturnedAndRefused)
{
  struct alignas(64) line
  {};
  const auto policy = par_nosync(this->make()).on(this->stream);
  EXPECT_THAT(refusal_of([&] { return thrust::get_temporary_buffer<line>(policy, 2); }), HasSubstr("not aligned"));
  EXPECT_TRUE(this->calls.saw_only(this->stream));
}

TYPED_TEST(EachSource, TemporaryArrayIsFreedOnItsStreamWhenAnExceptionUnwinds)
{
  auto policy       = par_nosync(this->make()).on(this->stream);
  const auto unwind = [&] {
    const thrust::detail::temporary_array<int, decltype(policy)> array(policy, 100);
    throw std::logic_error("unwind");
  };
  EXPECT_THROW(unwind(), std::logic_error);
  EXPECT_TRUE(this->calls.saw_only(this->stream));
}

TEST_F(Attached, BytesAreRoundedUpToWholeElements)
{
  borrow_once<char>(par_nosync(fancy_allocator{&calls}).on(stream), 9);
  EXPECT_EQ(calls.last_bytes, 16);
}

TEST_F(Attached, ResourceIsAskedForCudasAlignmentOrTheTypes)
{
  struct alignas(1024) wide
  {};
  stream_first_resource resource{&calls};
  borrow_once<char>(par_nosync(resource));
  EXPECT_EQ(resource.last_alignment, 256);
  refusal_of([&] { return thrust::get_temporary_buffer<wide>(par_nosync(resource), 1); });
  EXPECT_EQ(resource.last_alignment, 1024);
}

TEST_F(Attached, ParKeepsTheSynchronousPair)
{
  borrow_once(par(dual_allocator{calls}).on(stream));
  EXPECT_TRUE(calls.saw_only({}));
}

TEST_F(Attached, ParUsesTheStreamOrderedPairWhereThereIsNoOther)
{
  stream_first_resource resource{&calls};
  borrow_once(par(fancy_allocator{&calls}).on(stream));
  borrow_once(par(&resource).on(stream));
  EXPECT_TRUE(calls.saw_only(stream));
}

TEST_F(Attached, ThrustResourceThatIsAlsoStreamOrderedKeepsItsPolicyType)
{
  struct both : thrust_resource, stream_last_resource
  {
    explicit both(backend& target)
        : thrust_resource(target)
        , stream_last_resource{&target}
    {}
  } resource{calls};
  auto policy = par_nosync(&resource).on(stream);
  EXPECT_EQ(policy.get_allocator().resource(), &resource);
  borrow_once(policy);
  EXPECT_TRUE(calls.saw_only(stream));
}

TEST_F(Attached, OurPoolWorksAsOwnerReferenceAndPointer)
{
  cuda::mr::stream_pool pool{device.number};
  borrow_once(par_nosync(pool).on(stream));
  borrow_once(par_nosync(&pool).on(stream));
  borrow_once(par_nosync(cuda::mr::stream_pool_ref{pool}).on(stream));
  EXPECT_EQ(pool.statistics().driver_allocations, 1);
  EXPECT_EQ(device.waits, 0);
}

TEST_F(Attached, NullFromASynchronousAllocatorIsBadAllocUnderBothPolicies)
{
  memory.returns_null   = true;
  const auto make_array = [](auto policy) {
    return thrust::detail::temporary_array<int, decltype(policy)>(policy, 100).size();
  };
  EXPECT_THAT(refusal_of([&] { return make_array(par_nosync(synchronous_allocator{calls})); }),
              HasSubstr("returned null"));
  EXPECT_THAT(refusal_of([&] { return make_array(par(synchronous_allocator{calls})); }), HasSubstr("returned null"));
}

TEST_F(Attached, DerivedPolicyOptsInToThePoolWithOneLine)
{
  borrow_once(opted_in{}.on(stream));
  EXPECT_EQ(cuda::mr::default_stream_pool(device.number).statistics().cached_bytes, 512);
}

} // namespace
} // namespace test
