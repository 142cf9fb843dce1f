// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// An algorithm whose allocator returns null throws, and leaves its output alone.

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>

#include <unittest/unittest.h>

#include <new>

namespace
{

struct null_allocator
{
  using value_type = char;

  [[nodiscard]] static char* allocate(std::size_t /*count*/)
  {
    return nullptr;
  }

  static void deallocate(char* /*address*/, std::size_t /*count*/) {}
};

} // namespace

void TestNullStorageThrowsBeforeALaunch()
{
  thrust::device_vector<int> values(1000, 1);
  const auto policy = thrust::cuda::par(null_allocator{});

  ASSERT_THROWS(thrust::inclusive_scan(policy, values.begin(), values.end(), values.begin()), std::bad_alloc);
  ASSERT_EQUAL(static_cast<int>(values.back()), 1);
}
DECLARE_UNITTEST(TestNullStorageThrowsBeforeALaunch);
