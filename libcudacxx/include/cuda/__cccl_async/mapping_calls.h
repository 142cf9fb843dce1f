// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The driver calls that reserve address space and map memory to it. Apart from the rest, because they need <cuda.h>.

#pragma once

#include <cuda/__cccl_async/runtime.h>

// A replaced runtime has these too.
#ifndef CCCL_ASYNC_RUNTIME_HEADER

#  include <cuda.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::runtime
{

inline cudaError_t driver_attribute(int& value, CUdevice_attribute which, int device) noexcept
{
  static driver_function<int*, CUdevice_attribute, int> call{"cuDeviceGetAttribute"};
  return call(&value, which, device);
}

inline CUmemAllocationProp memory_of(int device) noexcept
{
  CUmemAllocationProp properties{};
  properties.type     = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  return properties;
}

// Fails on a device that cannot map.
inline cudaError_t mapping_granule(int device, std::size_t& bytes) noexcept
{
  static driver_function<std::size_t*, const CUmemAllocationProp*, CUmemAllocationGranularity_flags> granularity{
    "cuMemGetAllocationGranularity"};

  int supported = 0;
  if (driver_attribute(supported, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, device) != cudaSuccess
      || supported == 0)
  {
    return cudaErrorNotSupported;
  }
  const CUmemAllocationProp properties = memory_of(device);
  return granularity(&bytes, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
}

inline cudaError_t reserve_addresses(void*& start, std::size_t bytes) noexcept
{
  static driver_function<CUdeviceptr*, std::size_t, std::size_t, CUdeviceptr, unsigned long long> call{
    "cuMemAddressReserve"};
  CUdeviceptr reserved     = 0;
  const cudaError_t status = call(&reserved, bytes, 0, 0, 0);
  start                    = reinterpret_cast<void*>(reserved); // NOLINT(performance-no-int-to-ptr)
  return status;
}

inline cudaError_t release_addresses(void* start, std::size_t bytes) noexcept
{
  static driver_function<CUdeviceptr, std::size_t> call{"cuMemAddressFree"};
  return call(reinterpret_cast<CUdeviceptr>(start), bytes);
}

// Frees the memory too. No work may be using it.
inline cudaError_t unmap_memory(void* start, std::size_t bytes) noexcept
{
  static driver_function<CUdeviceptr, std::size_t> call{"cuMemUnmap"};
  return call(reinterpret_cast<CUdeviceptr>(start), bytes);
}

// Puts new memory at reserved addresses. No change on failure.
inline cudaError_t map_memory(void* start, std::size_t bytes, int device) noexcept
{
  using handle = CUmemGenericAllocationHandle;
  static driver_function<handle*, std::size_t, const CUmemAllocationProp*, unsigned long long> create{"cuMemCreate"};
  static driver_function<CUdeviceptr, std::size_t, std::size_t, handle, unsigned long long> map{"cuMemMap"};
  static driver_function<handle> release{"cuMemRelease"};
  static driver_function<CUdeviceptr, std::size_t, const CUmemAccessDesc*, std::size_t> allow{"cuMemSetAccess"};

  const auto address                   = reinterpret_cast<CUdeviceptr>(start);
  const CUmemAllocationProp properties = memory_of(device);
  handle memory                        = 0;
  cudaError_t status                   = create(&memory, bytes, &properties, 0);
  if (status != cudaSuccess)
  {
    return status;
  }
  status = map(address, bytes, 0, memory, 0);
  release(memory); // The mapping keeps it.
  if (status != cudaSuccess)
  {
    return status;
  }
  const CUmemAccessDesc user{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  status = allow(address, bytes, &user, 1);
  if (status != cudaSuccess)
  {
    unmap_memory(start, bytes);
  }
  return status;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::runtime

#endif
