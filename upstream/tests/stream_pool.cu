// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A program can see and release what par_nosync's pool keeps, and can choose cudaMalloc at run time.

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>

#include <cuda/stream_pool>

#include <unittest/unittest.h>

namespace
{

int selected_device()
{
  int device = -1;
  cudaGetDevice(&device);
  return device;
}

void expect_a_right_scan()
{
  thrust::device_vector<int> values(100000, 1);
  const auto policy = thrust::cuda::par_nosync.on(cudaStreamPerThread);
  thrust::inclusive_scan(policy, values.begin(), values.end(), values.begin());
  ASSERT_EQUAL(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
  ASSERT_EQUAL(static_cast<int>(values.back()), 100000);
}

} // namespace

void TestNosyncKeepsItsStorageUntilATrim()
{
  const cuda::mr::stream_pool& pool = cuda::mr::default_stream_pool(selected_device());
  expect_a_right_scan();
  const std::size_t kept = pool.reserved_bytes();

  ASSERT_EQUAL(kept != 0 || !pool.statistics().uses_driver_pool, true);
  ASSERT_EQUAL(pool.trim(), kept);
  ASSERT_EQUAL(pool.reserved_bytes(), std::size_t{0});
}
DECLARE_UNITTEST(TestNosyncKeepsItsStorageUntilATrim);

void TestNosyncWorksWithoutADriverPool()
{
  const cuda::mr::stream_pool& pool = cuda::mr::default_stream_pool(selected_device());
  const bool had_driver_pool        = pool.statistics().uses_driver_pool;
  pool.set_fallback(true);
  expect_a_right_scan();
  const bool has_driver_pool = pool.statistics().uses_driver_pool;
  pool.set_fallback(!had_driver_pool);
  ASSERT_EQUAL(has_driver_pool, false);
}
DECLARE_UNITTEST(TestNosyncWorksWithoutADriverPool);
