// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "harness/tuned_pool.h"
#include "storage.h"

#include <cub/util_allocator.cuh>

namespace bench
{
namespace
{

// The floor. Algorithms free their buffers in the reverse order of their allocation.
class preallocated final : public storage
{
  void* allocate(const lane& on, std::size_t bytes) override
  {
    check(bytes <= on.preallocated_bytes - on.preallocated_used ? cudaSuccess : cudaErrorMemoryAllocation);
    void* const address = static_cast<char*>(on.preallocated) + on.preallocated_used;
    on.preallocated_used += rounded(bytes);
    return address;
  }

  void deallocate(const lane& on, void* /*address*/, std::size_t bytes) override
  {
    on.preallocated_used -= rounded(bytes);
  }

  static std::size_t rounded(std::size_t bytes)
  {
    return (bytes + 255) / 256 * 256;
  }
};

class driver_pool final : public storage
{
public:
  ~driver_pool() override
  {
    cudaMemPoolDestroy(pool_);
  }

private:
  void* allocate(const lane& on, std::size_t bytes) override
  {
    void* address = nullptr;
    check(cudaMallocFromPoolAsync(&address, bytes, pool_, on.stream));
    return address;
  }

  void deallocate(const lane& on, void* address, std::size_t /*bytes*/) override
  {
    check(cudaFreeAsync(address, on.stream));
  }

  cudaMemPool_t pool_ = make_retaining_pool();
};

class malloc_async final : public storage
{
  void* allocate(const lane& on, std::size_t bytes) override
  {
    void* address = nullptr;
    check(cudaMallocAsync(&address, bytes, on.stream));
    return address;
  }

  void deallocate(const lane& on, void* address, std::size_t /*bytes*/) override
  {
    check(cudaFreeAsync(address, on.stream));
  }
};

class cub_cache final : public storage
{
  void* allocate(const lane& on, std::size_t bytes) override
  {
    void* address = nullptr;
    check(cache_.DeviceAllocate(&address, bytes, on.stream));
    return address;
  }

  void deallocate(const lane& /*on*/, void* address, std::size_t /*bytes*/) override
  {
    check(cache_.DeviceFree(address));
  }

  // Powers of two from 512 B, without limit. With its defaults it would cache nothing over 2 MiB.
  cub::CachingDeviceAllocator cache_{2, 9, cub::CachingDeviceAllocator::INVALID_BIN};
};

} // namespace

std::unique_ptr<storage> make_preallocated()
{
  return std::make_unique<preallocated>();
}

std::unique_ptr<storage> make_driver_pool()
{
  return std::make_unique<driver_pool>();
}

std::unique_ptr<storage> make_malloc_async()
{
  return std::make_unique<malloc_async>();
}

std::unique_ptr<storage> make_cub_cache()
{
  return std::make_unique<cub_cache>();
}

} // namespace bench
