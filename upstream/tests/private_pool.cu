// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// par_nosync gets its storage on any device, and takes none from the device's default pool.

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/memory.h>
#include <thrust/scan.h>

#include <unittest/unittest.h>

#include <cstddef>
#include <cstdint>
#include <new>

namespace
{

// Null if the device has no pools.
cudaMemPool_t default_pool_of_device()
{
  int device         = -1;
  int has_pools      = 0;
  cudaMemPool_t pool = nullptr;
  thrust::cuda_cub::throw_on_error(cudaGetDevice(&device));
  thrust::cuda_cub::throw_on_error(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device));
  thrust::cuda_cub::throw_on_error(has_pools != 0 ? cudaDeviceGetDefaultMemPool(&pool, device) : cudaSuccess);
  return pool;
}

} // namespace

void TestNosyncLeavesTheDevicesDefaultPoolAlone()
{
  thrust::device_vector<int> values(100000, 1);
  const auto policy = thrust::cuda::par_nosync.on(cudaStreamPerThread);
  thrust::inclusive_scan(policy, values.begin(), values.end(), values.begin());
  ASSERT_EQUAL(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
  ASSERT_EQUAL(static_cast<int>(values.back()), 100000);
  thrust::exclusive_scan(thrust::cuda::par_nosync, values.begin(), values.begin() + 100, values.begin());
  ASSERT_EQUAL(static_cast<int>(values[99]), 99 * 100 / 2);

  if (cudaMemPool_t devices_own = default_pool_of_device())
  {
    std::uint64_t peak = 1;
    ASSERT_EQUAL(cudaMemPoolGetAttribute(devices_own, cudaMemPoolAttrUsedMemHigh, &peak), cudaSuccess);
    ASSERT_EQUAL(peak, std::uint64_t{0});
  }
}
DECLARE_UNITTEST(TestNosyncLeavesTheDevicesDefaultPoolAlone);

void TestNosyncThrowsForTooMuchStorageAndLeavesNoError()
{
  const auto policy = thrust::cuda::par_nosync.on(cudaStreamPerThread);
  ASSERT_THROWS(thrust::get_temporary_buffer<char>(policy, std::ptrdiff_t{1} << 50), std::bad_alloc);
  ASSERT_EQUAL(cudaGetLastError(), cudaSuccess);
}
DECLARE_UNITTEST(TestNosyncThrowsForTooMuchStorageAndLeavesNoError);

void TestCapturedScanReplaysWhereTheDeviceHasPools()
{
  thrust::device_vector<int> values(1000, 1);
  const auto scan = [&values] {
    thrust::inclusive_scan(thrust::cuda::par_nosync.on(cudaStreamPerThread), values.begin(), values.end(),
                           values.begin());
  };
  const bool has_pools   = default_pool_of_device() != nullptr;
  cudaGraph_t graph      = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQUAL(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal), cudaSuccess);
  if (has_pools)
  {
    scan();
  }
  else
  {
    ASSERT_THROWS(scan(), std::bad_alloc);
  }
  ASSERT_EQUAL(cudaStreamEndCapture(cudaStreamPerThread, &graph), cudaSuccess);
  ASSERT_EQUAL(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);

  ASSERT_EQUAL(cudaGraphLaunch(replay, cudaStreamPerThread), cudaSuccess);
  ASSERT_EQUAL(cudaGraphLaunch(replay, cudaStreamPerThread), cudaSuccess);
  ASSERT_EQUAL(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
  ASSERT_EQUAL(static_cast<int>(values.back()), has_pools ? 1000 * 1001 / 2 : 1);
  ASSERT_EQUAL(cudaGraphExecDestroy(replay), cudaSuccess);
  ASSERT_EQUAL(cudaGraphDestroy(graph), cudaSuccess);
}
DECLARE_UNITTEST(TestCapturedScanReplaysWhereTheDeviceHasPools);
