// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A program can see and release what par_nosync's pool keeps, and can choose cudaMalloc at run time.

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/memory.h>
#include <thrust/scan.h>

#include <cuda/stream_pool>

#include <unittest/unittest.h>

#include <new>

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
  pool.trim(); // Of what other tests have left.
  expect_a_right_scan();
  const std::size_t kept = pool.reserved_bytes();
  int has_pools          = 0;
  ASSERT_EQUAL(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, pool.device()), cudaSuccess);

  ASSERT_EQUAL(pool.statistics().uses_driver_pool, has_pools != 0);
  ASSERT_EQUAL(kept != 0 || has_pools == 0, true);
  ASSERT_EQUAL(pool.trim(), kept);
  ASSERT_EQUAL(pool.reserved_bytes(), std::size_t{0});
}
DECLARE_UNITTEST(TestNosyncKeepsItsStorageUntilATrim);

void TestFallbackServesAStreamButNotACapture()
{
  const cuda::mr::stream_pool& pool = cuda::mr::default_stream_pool(selected_device());
  const bool had_driver_pool        = pool.statistics().uses_driver_pool;
  const auto policy                 = thrust::cuda::par_nosync.on(cudaStreamPerThread);
  cudaGraph_t graph                 = nullptr;
  pool.set_fallback(true);
  expect_a_right_scan();

  // Only a driver pool can give a graph its storage.
  ASSERT_EQUAL(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal), cudaSuccess);
  ASSERT_THROWS(thrust::get_temporary_buffer<char>(policy, 1000), std::bad_alloc);
  ASSERT_EQUAL(cudaStreamEndCapture(cudaStreamPerThread, &graph), cudaSuccess);
  ASSERT_EQUAL(cudaGraphDestroy(graph), cudaSuccess);
  pool.set_fallback(!had_driver_pool);
}
DECLARE_UNITTEST(TestFallbackServesAStreamButNotACapture);

void TestRetentionOfZeroKeepsNothingAcrossAWait()
{
  const cuda::mr::stream_pool& pool = cuda::mr::default_stream_pool(selected_device());
  cudaDeviceProp device{};
  ASSERT_EQUAL(cudaGetDeviceProperties(&device, selected_device()), cudaSuccess);

  pool.set_retention(0);
  expect_a_right_scan();
  const std::size_t kept = pool.reserved_bytes();
  pool.set_retention(device.totalGlobalMem / 32);
  ASSERT_EQUAL(kept, std::size_t{0});
}
DECLARE_UNITTEST(TestRetentionOfZeroKeepsNothingAcrossAWait);
