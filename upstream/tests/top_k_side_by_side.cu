// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// DeviceTopK selects the right keys when many blocks count them side by side.

#if __has_include(<cub/device/device_topk.cuh>)
#  include <cub/device/device_topk.cuh>

#  include <thrust/device_vector.h>
#  include <thrust/reduce.h>
#  include <thrust/sequence.h>

#  include <unittest/unittest.h>

void TestTopKSelectsTheGreatestKeys()
{
  constexpr int count  = 1 << 22;
  constexpr int wanted = 100;
  thrust::device_vector<int> keys(count);
  thrust::device_vector<int> greatest(wanted);
  thrust::sequence(keys.begin(), keys.end());
  const auto order =
    cuda::execution::require(cuda::execution::determinism::not_guaranteed, cuda::execution::output_ordering::unsorted);
  const auto select = [&](void* storage, std::size_t& bytes) {
    return cub::DeviceTopK::MaxKeys(storage, bytes, keys.begin(), greatest.begin(), count, wanted, order);
  };

  std::size_t bytes = 0;
  ASSERT_EQUAL(select(nullptr, bytes), cudaSuccess);
  thrust::device_vector<char> storage(bytes);
  for (int turn = 0; turn < 100; ++turn)
  {
    ASSERT_EQUAL(select(thrust::raw_pointer_cast(storage.data()), bytes), cudaSuccess);
    ASSERT_EQUAL(thrust::reduce(greatest.begin(), greatest.end()), wanted * (2 * count - wanted - 1) / 2);
  }
}
DECLARE_UNITTEST(TestTopKSelectsTheGreatestKeys);
#endif
