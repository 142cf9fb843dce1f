// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "attachment_test.h"
#include "support/caller_shapes.h"

namespace test
{
namespace
{

using CallerShapes = AttachmentTest;

TEST_F(CallerShapes, SynchronousOnesKeepTheirOwnAllocationAndFree)
{
  with_each_synchronous_shape(calls, stream, [&](const char* name, const auto& policy) {
    const std::size_t before = calls.allocations.size();
    borrow_once(policy);
    EXPECT_EQ(calls.allocations.size(), before + 1) << name;
    EXPECT_TRUE(calls.saw_only({})) << name;
  });
  EXPECT_EQ(device.live_pools(), 0);
}

TEST_F(CallerShapes, StatefulLvalueIsHeldByReferenceAndByPointer)
{
  counting_allocator allocator{calls};
  borrow_once(thrust::cuda::par_nosync(allocator).on(stream));
  borrow_once(thrust::cuda::par_nosync(&allocator).on(stream));
  EXPECT_EQ(allocator.allocations, 2);
}

TEST_F(CallerShapes, PolicyDerivedFromAnAttachedOneIsStreamOrdered)
{
  borrow_once(derived_attached_policy{dual_allocator{calls}, stream});
  EXPECT_TRUE(calls.saw_only(stream));
}

} // namespace
} // namespace test
