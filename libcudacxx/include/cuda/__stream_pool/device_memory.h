// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One device's memory as the driver offers it: a pool where there are pools, and cudaMalloc.

#pragma once

#include <cuda/__stream_pool/driver_pool.h>
#include <cuda/__stream_pool/pool_path.h>
#include <cuda/__stream_pool/request.h>
#include <cuda/__stream_pool/slow_path.h>

#include <atomic>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Thread-safe, except that only one thread at a time may call `choose_path`. Callers hold a relaxed_capture_scope.
class device_memory
{
public:
  CCCL_ASYNC_DETAIL_WRAPPER device_memory(int device, std::size_t total_bytes, cudaMemPool_t wrapped = nullptr) noexcept
      : log{device}
      , total_bytes_(total_bytes)
      , pool_(wrapped)
  {}

  // Chooses between a pool and cudaMalloc. An error that may pass is returned, so that it does not settle the choice.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH cudaError_t choose_path(bool fallback, std::size_t retention) noexcept
  {
    int supported      = 0;
    cudaError_t status = runtime::supports_pools(device(), supported);
    pool_path chosen   = supported == 0 ? pool_path::no_pool_support : pool_path::fallback_requested;
    if (status == cudaSuccess && supported != 0 && !fallback)
    {
      status = pool_.open(device());
      chosen = pool_.is_wrapped() ? pool_path::wrapped_pool : pool_path::driver_pool;
      if (pool_is_unavailable(status))
      {
        chosen = pool_path::pool_creation_failed;
        status = cudaSuccess;
      }
    }
    status = status == cudaSuccess ? pool_.set_retention(retention) : status;
    if (status == cudaSuccess)
    {
      const slow_path marked{log, explain(chosen)};
      path_.store(chosen, std::memory_order_release);
    }
    return status;
  }

  // A pool can fail where cudaMalloc works: it reserves address space of twice the device's memory, and grows in
  // coarser steps.
  [[nodiscard]] static bool pool_is_unavailable(cudaError_t status) noexcept
  {
    return status == cudaErrorMemoryAllocation || status == cudaErrorNotSupported;
  }

  [[nodiscard]] int device() const noexcept
  {
    return log.device;
  }

  [[nodiscard]] std::size_t total_bytes() const noexcept
  {
    return total_bytes_;
  }

  // It outlasts a change to the fallback, since blocks of its own may be out.
  [[nodiscard]] CCCL_ASYNC_DETAIL_WRAPPER driver_pool& pooled() noexcept
  {
    return pool_;
  }

  [[nodiscard]] pool_path path() const noexcept
  {
    return path_.load(std::memory_order_acquire);
  }

  [[nodiscard]] bool uses_pool() const noexcept
  {
    return is_pooled(path());
  }

  [[nodiscard]] std::size_t allocations() const noexcept
  {
    return allocations_.load(std::memory_order_relaxed);
  }

  // All that is taken from the device: the driver pool's memory, and the blocks from cudaMalloc.
  [[nodiscard]] std::size_t reserved_bytes() const noexcept
  {
    return pool_.reserved_bytes() + unpooled_bytes_.load(std::memory_order_relaxed);
  }

  [[nodiscard]] std::size_t peak_reserved_bytes() const noexcept
  {
    return peak_reserved_.load(std::memory_order_relaxed);
  }

  void reset_peak() noexcept
  {
    peak_reserved_.store(reserved_bytes(), std::memory_order_relaxed);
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

  // Gives `fresh` its memory, from the source that it names. Only cudaMalloc needs no stream.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH cudaError_t allocate(block& fresh, std::size_t bytes, std::size_t alignment,
                                                                 const stream_state* stream,
                                                                 runtime::context context) noexcept
  {
    fresh.bytes        = bytes;
    fresh.footprint    = padded_for(bytes, alignment);
    cudaError_t status = cudaSuccess;
    if (fresh.source == origin::cuda_malloc)
    {
      const slow_path marked{log, "allocation with cudaMalloc", fresh.footprint};
      const context_scope scope{context};
      status =
        scope.status() == cudaSuccess ? runtime::allocate_sync(fresh.allocation, fresh.footprint) : scope.status();
      unpooled_bytes_.fetch_add(status == cudaSuccess ? fresh.footprint : 0, std::memory_order_relaxed);
    }
    else
    {
      const slow_path marked{log, stream->capturing ? "allocation node" : "allocation from the driver pool",
                             fresh.footprint};
      status = pool_.allocate(fresh, *stream);
    }
    if (status == cudaSuccess)
    {
      fresh.address = aligned_up(fresh.allocation, alignment);
      allocations_.fetch_add(1, std::memory_order_relaxed);
      const std::size_t reserved = reserved_bytes();
      for (std::size_t peak = peak_reserved_bytes();
           peak < reserved && !peak_reserved_.compare_exchange_weak(peak, reserved, std::memory_order_relaxed);)
      {
      }
    }
    return status;
  }

  // Frees a block's memory after the work on `stream`. cudaFree does that by waiting.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH cudaError_t free_in_order(const block& freed,
                                                                      const stream_state& stream) noexcept
  {
    if (freed.source == origin::cuda_malloc)
    {
      return free_now(freed);
    }
    const slow_path marked{log, "free in stream order", freed.footprint};
    return pool_.free_in_order(freed, stream);
  }

  // Frees memory that is from cudaMalloc, or that no work uses any more.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH cudaError_t free_now(const block& freed) noexcept
  {
    const bool pooled = freed.source != origin::cuda_malloc;
    const slow_path marked{log, pooled ? "free of an idle block" : "free with cudaFree, which waits", freed.footprint};
    if (pooled)
    {
      return pool_.free_now(freed, primary_context());
    }
    if (freed.home.context == nullptr)
    {
      return runtime::free_sync(freed.allocation);
    }
    if (const context_fate fate = freed.home.fate(); fate != context_fate::alive)
    {
      // A reset has freed it, and the address may be someone else's by now.
      return fate == context_fate::reset ? cudaSuccess : cudaErrorNotReady;
    }
    const context_scope scope{freed.home.context};
    return scope.status() == cudaSuccess ? runtime::free_sync(freed.allocation) : scope.status();
  }

  // Once for each block whose memory is gone, however it went.
  CCCL_ASYNC_DETAIL_WRAPPER void write_off(const block& gone) noexcept
  {
    unpooled_bytes_.fetch_sub(gone.source == origin::cuda_malloc ? gone.footprint : 0, std::memory_order_relaxed);
    pool_.write_off(gone.source == origin::driver_pool ? gone.footprint : 0);
  }

  slow_path_log log;

private:
  std::size_t total_bytes_;
  driver_pool pool_;
  // Release and acquire: whoever sees a path that needs the pool sees the pool.
  std::atomic<pool_path> path_{pool_path::fallback_requested};
  // Relaxed: these publish no other data. The handle of a primary context stays the same across resets.
  mutable std::atomic<runtime::context> primary_{nullptr};
  std::atomic<std::size_t> allocations_{0};
  std::atomic<std::size_t> unpooled_bytes_{0};
  std::atomic<std::size_t> peak_reserved_{0};
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
