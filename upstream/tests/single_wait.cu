// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Under par_nosync a call's result goes to pinned memory, and the call waits once.

#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

#include <unittest/unittest.h>

#include <vector>

namespace
{

// Lends one block, in which a result could be seen afterwards.
struct one_block
{
  using value_type = char;

  [[nodiscard]] char* allocate(std::size_t /*count*/) const
  {
    return block;
  }

  void deallocate(char* /*address*/, std::size_t /*count*/) const {}

  char* block;
};

struct is_positive
{
  __host__ __device__ bool operator()(int value) const
  {
    return value > 0;
  }
};

} // namespace

void TestResultDoesNotPassThroughDeviceMemory()
{
  const thrust::device_vector<int> values(10, 3); // So few that the reduction keeps no partial sums.
  thrust::device_vector<char> storage(4096, 0);
  const auto policy = thrust::cuda::par_nosync(one_block{thrust::raw_pointer_cast(storage.data())});

  ASSERT_EQUAL(thrust::reduce(policy.on(cudaStreamPerThread), values.begin(), values.end()), 30);
  std::vector<char> left_behind(storage.size());
  thrust::copy(storage.begin(), storage.end(), left_behind.begin());
  ASSERT_EQUAL(left_behind == std::vector<char>(storage.size(), 0), true);
}
DECLARE_UNITTEST(TestResultDoesNotPassThroughDeviceMemory);

void TestOutputIsCompleteWhenTheCallReturns()
{
  const thrust::device_vector<int> values(1 << 20, 3);
  thrust::device_vector<int> kept(values.size());
  const auto policy      = thrust::cuda::par_nosync.on(cudaStreamPerThread);
  cudaStream_t unordered = nullptr;
  ASSERT_EQUAL(cudaStreamCreateWithFlags(&unordered, cudaStreamNonBlocking), cudaSuccess);

  const auto end = thrust::copy_if(policy, values.begin(), values.end(), kept.begin(), is_positive{});
  int last       = 0;
  ASSERT_EQUAL(
    cudaMemcpyAsync(&last, thrust::raw_pointer_cast(&kept.back()), sizeof(last), cudaMemcpyDefault, unordered),
    cudaSuccess);
  ASSERT_EQUAL(cudaStreamSynchronize(unordered), cudaSuccess);
  ASSERT_EQUAL(cudaStreamDestroy(unordered), cudaSuccess);
  ASSERT_EQUAL(end == kept.end() && last == 3, true);
}
DECLARE_UNITTEST(TestOutputIsCompleteWhenTheCallReturns);
