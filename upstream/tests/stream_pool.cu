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
  expect_a_right_scan();
  const std::size_t kept = pool.reserved_bytes();

  ASSERT_EQUAL(kept != 0 || !pool.statistics().uses_driver_pool, true);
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

void TestCapturedScanReplays()
{
  if (!cuda::mr::default_stream_pool(selected_device()).statistics().uses_driver_pool)
  {
    return; // The test above covers such a device.
  }
  thrust::device_vector<int> values(1000, 1);
  cudaGraph_t graph      = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQUAL(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal), cudaSuccess);
  thrust::inclusive_scan(thrust::cuda::par_nosync.on(cudaStreamPerThread), values.begin(), values.end(),
                         values.begin());
  ASSERT_EQUAL(cudaStreamEndCapture(cudaStreamPerThread, &graph), cudaSuccess);
  ASSERT_EQUAL(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);

  ASSERT_EQUAL(cudaGraphLaunch(replay, cudaStreamPerThread), cudaSuccess);
  ASSERT_EQUAL(cudaGraphLaunch(replay, cudaStreamPerThread), cudaSuccess);
  ASSERT_EQUAL(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
  ASSERT_EQUAL(static_cast<int>(values.back()), 1000 * 1001 / 2);
  ASSERT_EQUAL(cudaGraphExecDestroy(replay), cudaSuccess);
  ASSERT_EQUAL(cudaGraphDestroy(graph), cudaSuccess);
}
DECLARE_UNITTEST(TestCapturedScanReplays);
