// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// par_nosync uses an attached allocator in stream order, and par uses it as before.

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>

#include <unittest/unittest.h>

#include <new>
#include <string>

namespace
{

// Lends one block, and notes each call.
struct lending_allocator
{
  using value_type = char;

  char* allocate(std::size_t /*count*/)
  {
    calls += "allocate ";
    return block;
  }

  void deallocate(char* /*address*/, std::size_t /*count*/)
  {
    calls += "deallocate";
  }

  char* allocate_async(std::size_t /*count*/, cudaStream_t stream)
  {
    calls += stream == cudaStreamPerThread ? "allocate_async " : "another stream ";
    return block;
  }

  void deallocate_async(char* /*address*/, std::size_t /*count*/, cudaStream_t stream)
  {
    calls += stream == cudaStreamPerThread ? "deallocate_async" : "another stream";
  }

  char* block;
  std::string calls;
};

// The same as a memory resource.
struct lending_resource
{
  void* allocate(cudaStream_t stream, std::size_t bytes, std::size_t /*alignment*/)
  {
    return inner.allocate_async(bytes, stream);
  }

  void deallocate(cudaStream_t stream, void* address, std::size_t bytes, std::size_t /*alignment*/)
  {
    inner.deallocate_async(static_cast<char*>(address), bytes, stream);
  }

  lending_allocator inner;
};

// Notes whether the stream had finished when its block came back.
struct synchronous_resource
{
  [[nodiscard]] void* allocate_sync(std::size_t /*bytes*/, std::size_t /*alignment*/) const
  {
    return block;
  }

  void deallocate_sync(void* /*address*/, std::size_t /*bytes*/, std::size_t /*alignment*/)
  {
    at_the_free = cudaStreamQuery(cudaStreamPerThread);
  }

  char* block;
  cudaError_t at_the_free;
};

template <class Policy>
void expect_calls_of_a_scan(const Policy& policy, const std::string& expected)
{
  thrust::device_vector<char> storage(1 << 20);
  thrust::device_vector<int> values(1000, 1);
  lending_allocator allocator{thrust::raw_pointer_cast(storage.data()), {}};

  thrust::inclusive_scan(policy(allocator).on(cudaStreamPerThread), values.begin(), values.end(), values.begin());
  ASSERT_EQUAL(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
  ASSERT_EQUAL(static_cast<int>(values.back()), 1000);
  ASSERT_EQUAL(allocator.calls, expected);
}

} // namespace

void TestNosyncGivesAnAttachedAllocatorItsStream()
{
  expect_calls_of_a_scan(thrust::cuda::par_nosync, "allocate_async deallocate_async");
}
DECLARE_UNITTEST(TestNosyncGivesAnAttachedAllocatorItsStream);

void TestParUsesAnAttachedAllocatorAsBefore()
{
  expect_calls_of_a_scan(thrust::cuda::par, "allocate deallocate");
}
DECLARE_UNITTEST(TestParUsesAnAttachedAllocatorAsBefore);

void TestParUsesAPointerToAnAllocatorInStreamOrder()
{
  const auto par_with_pointer = [](lending_allocator& allocator) { return thrust::cuda::par(&allocator); };
  expect_calls_of_a_scan(par_with_pointer, "allocate_async deallocate_async");
}
DECLARE_UNITTEST(TestParUsesAPointerToAnAllocatorInStreamOrder);

void TestNosyncWaitsBeforeItFreesToASynchronousResource()
{
  thrust::device_vector<char> storage(1 << 24);
  thrust::device_vector<int> values(1 << 26, 1); // So many that the scan outlasts its launch.
  synchronous_resource resource{thrust::raw_pointer_cast(storage.data()), cudaErrorUnknown};

  const auto policy = thrust::cuda::par_nosync(resource).on(cudaStreamPerThread);
  thrust::inclusive_scan(policy, values.begin(), values.end(), values.begin());
  ASSERT_EQUAL(resource.at_the_free, cudaSuccess);
  ASSERT_EQUAL(static_cast<int>(values.back()), 1 << 26);
}
DECLARE_UNITTEST(TestNosyncWaitsBeforeItFreesToASynchronousResource);

void TestNosyncTakesAPointerToAResource()
{
  thrust::device_vector<char> storage(1 << 20);
  thrust::device_vector<int> values(1000, 1);
  lending_resource resource{{thrust::raw_pointer_cast(storage.data()), {}}};

  const auto policy = thrust::cuda::par_nosync(&resource).on(cudaStreamPerThread);
  thrust::inclusive_scan(policy, values.begin(), values.end(), values.begin());
  ASSERT_EQUAL(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
  ASSERT_EQUAL(static_cast<int>(values.back()), 1000);
  ASSERT_EQUAL(resource.inner.calls, std::string{"allocate_async deallocate_async"});
}
DECLARE_UNITTEST(TestNosyncTakesAPointerToAResource);

void TestNullStreamOrderedStorageThrowsBeforeALaunch()
{
  thrust::device_vector<int> values(1000, 1);
  lending_allocator allocator{nullptr, {}};
  const auto policy = thrust::cuda::par_nosync(allocator);

  ASSERT_THROWS(thrust::inclusive_scan(policy, values.begin(), values.end(), values.begin()), std::bad_alloc);
  ASSERT_EQUAL(static_cast<int>(values.back()), 1);
}
DECLARE_UNITTEST(TestNullStreamOrderedStorageThrowsBeforeALaunch);
