// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One device's memory as the driver offers it: a private pool where there are pools, and cudaMalloc.

#pragma once

#include <cuda/__stream_pool/block.h>
#include <cuda/__stream_pool/context_fate.h>
#include <cuda/__stream_pool/mode.h>

#include <atomic>
#include <cstdint>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// The driver aligns every allocation to this.
inline constexpr std::size_t driver_alignment = 256;

// Thread-safe. Callers hold a relaxed_capture_scope.
class device_memory
{
public:
  struct properties
  {
    int device              = 0;
    std::size_t total_bytes = 0;
    cudaMemPool_t pool      = nullptr; // Null where the device has no pools, or the user chose to do without.

    // How much idle memory the driver pool keeps across a wait.
    [[nodiscard]] std::size_t retention() const noexcept
    {
      return total_bytes / 32;
    }
  };

  // Chooses between a pool and cudaMalloc. An error that may pass is returned, so that it does not settle the choice.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH static cudaError_t open(int device, mode wanted,
                                                                    properties& opened) noexcept
  {
    opened.device      = device;
    int supported      = 0;
    cudaError_t status = runtime::supports_pools(device, supported);
    if (status == cudaSuccess)
    {
      status = runtime::total_memory(device, opened.total_bytes);
    }
    if (status != cudaSuccess || supported == 0 || wanted == mode::sync)
    {
      return status;
    }

    cudaMemPool_t pool = nullptr;
    status             = runtime::create_pool(device, pool);
    if (status != cudaSuccess)
    {
      return pool_is_unavailable(status) ? cudaSuccess : status;
    }
    status = runtime::set_release_threshold(pool, opened.retention());
    if (status != cudaSuccess)
    {
      runtime::destroy_pool(pool);
      return status;
    }
    opened.pool = pool;
    return cudaSuccess;
  }

  // A pool can fail where cudaMalloc works: it reserves address space of twice the device's memory, and grows in
  // coarser steps.
  [[nodiscard]] static bool pool_is_unavailable(cudaError_t status) noexcept
  {
    return status == cudaErrorMemoryAllocation || status == cudaErrorNotSupported;
  }

  explicit device_memory(const properties& opened) noexcept
      : properties_(opened)
  {}

  ~device_memory()
  {
    if (has_pool())
    {
      const relaxed_capture_scope relaxed;
      runtime::destroy_pool(properties_.pool);
    }
  }

  device_memory(const device_memory&)            = delete;
  device_memory& operator=(const device_memory&) = delete;

  [[nodiscard]] int device() const noexcept
  {
    return properties_.device;
  }

  [[nodiscard]] bool has_pool() const noexcept
  {
    return properties_.pool != nullptr;
  }

  [[nodiscard]] std::size_t total_bytes() const noexcept
  {
    return properties_.total_bytes;
  }

  [[nodiscard]] std::size_t allocations() const noexcept
  {
    return allocations_.load(std::memory_order_relaxed);
  }

  [[nodiscard]] std::size_t reserved_bytes() const noexcept
  {
    std::uint64_t bytes = 0;
    return has_pool() && runtime::reserved_memory(properties_.pool, bytes) == cudaSuccess ? bytes : 0;
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH cudaError_t free_bytes(std::size_t& bytes) const noexcept
  {
    runtime::context primary = primary_context();
    if (primary == nullptr)
    {
      return cudaErrorDeviceUninitialized;
    }
    const context_scope scope{primary};
    return scope.status() == cudaSuccess ? runtime::free_memory(bytes) : scope.status();
  }

  // Null if it has not been seen running.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH runtime::context primary_context() const noexcept
  {
    runtime::context primary = primary_.load(std::memory_order_relaxed);
    if (primary == nullptr && runtime::primary_context(device(), primary) == cudaSuccess)
    {
      primary_.store(primary, std::memory_order_relaxed);
    }
    return primary;
  }

  // Gives `fresh` its memory, from the source that it names.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH cudaError_t allocate(block& fresh, std::size_t bytes, std::size_t alignment,
                                                                 cudaStream_t stream, runtime::context context) noexcept
  {
    const std::size_t padded = bytes + (alignment > driver_alignment ? alignment - driver_alignment : 0);
    cudaError_t status       = cudaSuccess;
    if (fresh.source == origin::cuda_malloc)
    {
      const context_scope scope{context};
      status = scope.status() == cudaSuccess ? runtime::allocate_sync(fresh.allocation, padded) : scope.status();
    }
    else
    {
      status = runtime::allocate_async(fresh.allocation, padded, properties_.pool, stream);
    }
    if (status == cudaSuccess)
    {
      const std::size_t offset = (0 - reinterpret_cast<std::uintptr_t>(fresh.allocation)) & (alignment - 1);
      fresh.address            = static_cast<char*>(fresh.allocation) + offset;
      fresh.bytes              = bytes;
      fresh.footprint          = padded;
      allocations_.fetch_add(1, std::memory_order_relaxed);
    }
    return status;
  }

  // Frees a block's memory after the work on `stream`. cudaFree does that by waiting.
  [[nodiscard]] static cudaError_t free_in_order(const block& freed, cudaStream_t stream) noexcept
  {
    return freed.source == origin::cuda_malloc ? free_now(freed) : runtime::free_async(freed.allocation, stream);
  }

  // Frees memory that is from cudaMalloc, or that no work uses any more.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH static cudaError_t free_now(const block& freed) noexcept
  {
    if (freed.source != origin::cuda_malloc || freed.context == nullptr)
    {
      return runtime::free_sync(freed.allocation);
    }
    if (const context_fate fate = fate_of(freed); fate != context_fate::alive)
    {
      // A reset has freed it, and the address may be someone else's by now.
      return fate == context_fate::reset ? cudaSuccess : cudaErrorNotReady;
    }
    const context_scope scope{freed.context};
    return scope.status() == cudaSuccess ? runtime::free_sync(freed.allocation) : scope.status();
  }

  // Waits for all work in the primary context. cudaDeviceSynchronize would invalidate any thread's graph capture;
  // the wait inside cudaFree does not.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH bool wait_for_device() const noexcept
  {
    runtime::context primary = nullptr;
    if (runtime::primary_context(device(), primary) != cudaSuccess)
    {
      return false;
    }
    if (primary == nullptr)
    {
      return true;
    }
    const context_scope scope{primary};
    if (scope.status() != cudaSuccess)
    {
      return false;
    }
    void* token = nullptr;
    if (runtime::allocate_sync(token, 1) == cudaSuccess)
    {
      return runtime::free_sync(token) == cudaSuccess;
    }
    // The device may have no byte to spare, which is when the wait matters most.
    return runtime::allocate_pinned(token, 1) == cudaSuccess && runtime::free_pinned(token) == cudaSuccess;
  }

  void trim() const noexcept
  {
    if (has_pool())
    {
      runtime::trim_pool(properties_.pool);
    }
  }

private:
  properties properties_;
  // Relaxed: neither publishes other data. The handle of a primary context stays the same across resets.
  mutable std::atomic<runtime::context> primary_{nullptr};
  std::atomic<std::size_t> allocations_{0};
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
