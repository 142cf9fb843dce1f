// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Sorts with a comparator, whose kernels overlap one another, come out right on many streams at once.

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <unittest/unittest.h>

#include <array>
#include <vector>

namespace
{

struct by_scrambled_value
{
  __host__ __device__ bool operator()(unsigned left, unsigned right) const
  {
    return left * 2654435761U < right * 2654435761U;
  }
};

} // namespace

void TestComparatorSortsOnManyStreams()
{
  std::array<cudaStream_t, 8> streams{};
  std::vector<thrust::device_vector<unsigned>> keys(streams.size(), thrust::device_vector<unsigned>(1U << 21U));
  for (cudaStream_t& stream : streams)
  {
    ASSERT_EQUAL(cudaStreamCreate(&stream), cudaSuccess);
  }
  for (std::size_t turn = 0; turn < 20 * streams.size(); ++turn)
  {
    const auto policy = thrust::cuda::par_nosync.on(streams[turn % streams.size()]);
    auto& own         = keys[turn % streams.size()];
    thrust::sequence(policy, own.begin(), own.end());
    thrust::sort(policy, own.begin(), own.end(), by_scrambled_value{});
  }
  ASSERT_EQUAL(cudaDeviceSynchronize(), cudaSuccess);
  for (std::size_t index = 0; index < streams.size(); ++index)
  {
    ASSERT_EQUAL(thrust::is_sorted(keys[index].begin(), keys[index].end(), by_scrambled_value{}), true);
    ASSERT_EQUAL(cudaStreamDestroy(streams[index]), cudaSuccess);
  }
}
DECLARE_UNITTEST(TestComparatorSortsOnManyStreams);
