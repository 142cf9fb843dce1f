// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// par_nosync reuses the pool's memory, whether or not the pool has a driver pool below it.

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>

#include <cuda/stream_pool>

#include <unittest/unittest.h>

namespace
{

cuda::mr::stream_pool& pool_of_current_device()
{
  int device = -1;
  cudaGetDevice(&device);
  return cuda::mr::default_stream_pool(device);
}

template <class Policy>
void expect_allocations_of_ten_scans(const Policy& policy, std::size_t expected)
{
  cuda::mr::stream_pool& pool = pool_of_current_device();
  const thrust::device_vector<int> ones(100000, 1);
  thrust::device_vector<int> sums(ones.size());
  pool.trim();
  const std::size_t before = pool.statistics().driver_allocations;

  for (int scan = 0; scan < 10; ++scan)
  {
    thrust::inclusive_scan(policy.on(cudaStreamPerThread), ones.begin(), ones.end(), sums.begin());
    ASSERT_EQUAL(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
  }
  ASSERT_EQUAL(static_cast<int>(sums.back()), 100000);
  ASSERT_EQUAL(pool.statistics().driver_allocations - before, expected);
}

} // namespace

void TestNosyncAllocatesOnceForALoop()
{
  expect_allocations_of_ten_scans(thrust::cuda::par_nosync, 1);
}
DECLARE_UNITTEST(TestNosyncAllocatesOnceForALoop);

void TestNosyncAllocatesOnceWithoutADriverPool()
{
  const bool had_driver_pool = pool_of_current_device().statistics().uses_driver_pool;
  pool_of_current_device().set_fallback(true);
  expect_allocations_of_ten_scans(thrust::cuda::par_nosync, 1);
  pool_of_current_device().set_fallback(!had_driver_pool);
}
DECLARE_UNITTEST(TestNosyncAllocatesOnceWithoutADriverPool);

void TestParDoesNotUseThePool()
{
  expect_allocations_of_ten_scans(thrust::cuda::par, 0);
}
DECLARE_UNITTEST(TestParDoesNotUseThePool);
