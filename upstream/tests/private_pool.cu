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

void TestNosyncLeavesTheDevicesDefaultPoolAlone()
{
  thrust::device_vector<int> values(100000, 1);
  const auto policy = thrust::cuda::par_nosync.on(cudaStreamPerThread);
  thrust::inclusive_scan(policy, values.begin(), values.end(), values.begin());
  ASSERT_EQUAL(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
  ASSERT_EQUAL(static_cast<int>(values.back()), 100000);
  thrust::exclusive_scan(thrust::cuda::par_nosync, values.begin(), values.begin() + 100, values.begin());
  ASSERT_EQUAL(static_cast<int>(values[99]), 99 * 100 / 2);

  int device    = -1;
  int has_pools = 0;
  ASSERT_EQUAL(cudaGetDevice(&device), cudaSuccess);
  ASSERT_EQUAL(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device), cudaSuccess);
  if (has_pools != 0)
  {
    cudaMemPool_t devices_own = nullptr;
    std::uint64_t peak        = 1;
    ASSERT_EQUAL(cudaDeviceGetDefaultMemPool(&devices_own, device), cudaSuccess);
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
