// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The pool as the series first offers it, without the cache. Each declaration stands in for ours of the same name.

#pragma once

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Stream-ordered allocation on one device, from a driver pool of its own or else from cudaMalloc. Thread-safe.
class pool
{
public:
  // Null on failure, with the reason in `status`.
  [[nodiscard]] static pool* create(int device, cudaError_t& status) noexcept
  {
    const relaxed_capture_scope relaxed;
    auto* const created = new (std::nothrow) pool(device);
    status              = created != nullptr ? created->open_driver_pool() : cudaErrorMemoryAllocation;
    if (status != cudaSuccess)
    {
      delete created;
      return nullptr;
    }
    return created;
  }

  // For a stream that is in `context`. The memory has the driver's alignment. Zero bytes give null.
  [[nodiscard]] outcome allocate_on(const stream_state& stream, runtime::context context, const request& asked) noexcept
  {
    outcome result{nullptr, asked.flaw()};
    if (!result.ok() || asked.count == 0)
    {
      return result;
    }
    if (stream.capturing && !is_pooled())
    {
      return {nullptr, refusal::capture_without_pools};
    }
    const relaxed_capture_scope relaxed;
    result.status = cudaErrorNotSupported;
    if (is_pooled())
    {
      prepare_for_thread_exit(stream, context);
      result.status = runtime::allocate_async(result.address, asked.bytes(), handle_, stream.handle);
    }
    if (pool_is_unavailable(result.status) && !stream.capturing)
    {
      const context_scope scope{context};
      result.status =
        scope.status() == cudaSuccess ? runtime::allocate_sync(result.address, asked.bytes()) : scope.status();
    }
    return result.status == cudaSuccess ? result : outcome{nullptr, refusal::cuda_error, result.status, device_};
  }

private:
  friend class pool_control;

  explicit pool(int device) noexcept
      : device_(device)
  {}

  // Succeeds without one if the device cannot have one.
  [[nodiscard]] cudaError_t open_driver_pool() noexcept
  {
    int supported = 0;
    if (const cudaError_t status = runtime::supports_pools(device_, supported); status != cudaSuccess || supported == 0)
    {
      return status;
    }
    std::size_t total_bytes = 0;
    if (const cudaError_t status = runtime::total_memory(device_, total_bytes); status != cudaSuccess)
    {
      return status;
    }
    cudaMemPool_t opened = nullptr;
    if (const cudaError_t status = runtime::create_pool(device_, opened); status != cudaSuccess)
    {
      return pool_is_unavailable(status) ? cudaSuccess : status;
    }
    if (const cudaError_t status = runtime::set_release_threshold(opened, total_bytes / 32); status != cudaSuccess)
    {
      runtime::destroy_pool(opened);
      return status;
    }
    handle_ = opened;
    return cudaSuccess;
  }

  [[nodiscard]] bool is_pooled() const noexcept
  {
    return handle_ != nullptr && !fallback_.load(std::memory_order_relaxed);
  }

  int device_;
  cudaMemPool_t handle_ = nullptr; // Null if the device cannot have a pool.
  std::atomic<bool> fallback_{false}; // Relaxed: it publishes nothing.
};

[[nodiscard]] inline outcome allocate_by_default(const stream_state& stream, const request& asked)
{
  stream_location location;
  pool* const owner = default_pool_of(stream, location);
  return owner != nullptr ? owner->allocate_on(stream, location.context, asked)
                          : outcome{nullptr, refusal::cuda_error, location.status};
}

inline void deallocate_by_default(const stream_state& stream, void* address) noexcept
{
  if (address == nullptr)
  {
    return;
  }
  // Memory is freed the way it was allocated, which only the driver remembers.
  const relaxed_capture_scope relaxed;
  runtime::context context  = nullptr;
  const bool is_from_malloc = stream.eager() && runtime::stream_context(stream.handle, context) == cudaSuccess
                              && runtime::whole_allocation_at(address, context) != 0;
  if (is_from_malloc || (runtime::free_async(address, stream.handle) != cudaSuccess && !stream.capturing))
  {
    runtime::free_sync(address);
  }
}

struct pool_statistics
{
  bool uses_driver_pool = false; // False on the cudaMalloc fallback.
};

// Every member is thread-safe, and none disturbs a graph capture.
class pool_control
{
public:
  using statistics_type = pool_statistics;

  [[nodiscard]] int device() const noexcept
  {
    return pool_->device_;
  }

  [[nodiscard]] statistics_type statistics() const noexcept
  {
    return {pool_->is_pooled()};
  }

  // All that the driver's pool has taken from the device, in use or idle.
  [[nodiscard]] std::size_t reserved_bytes() const noexcept
  {
    const relaxed_capture_scope relaxed;
    const context_scope scope{running_context(device())}; // Or else the runtime might start one on device 0.
    std::uint64_t bytes = 0;
    return pool_->handle_ != nullptr && runtime::reserved_memory(pool_->handle_, bytes) == cudaSuccess ? bytes : 0;
  }

  // Gives idle memory back to the device, and returns how much that was. Wait for the streams that used it first.
  std::size_t trim() const noexcept
  {
    const relaxed_capture_scope relaxed;
    const context_scope scope{running_context(device())};
    const std::size_t before = reserved_bytes();
    if (before != 0)
    {
      runtime::trim_pool(pool_->handle_);
    }
    const std::size_t after = reserved_bytes();
    return before > after ? before - after : 0;
  }

  // Sets how much memory is kept across a wait. Throws std::runtime_error if CUDA refuses.
  void set_retention(std::size_t bytes) const
  {
    const relaxed_capture_scope relaxed;
    const cudaError_t status =
      pool_->handle_ != nullptr ? runtime::set_release_threshold(pool_->handle_, bytes) : cudaSuccess;
    if (status != cudaSuccess)
    {
      throw std::runtime_error{
        formatted("cannot change the stream pool of device %d: %s", device(), runtime::error_text(status)).data()};
    }
  }

  // Chooses cudaMalloc even where the device has pools.
  void set_fallback(bool on) const
  {
    pool_->fallback_.store(on, std::memory_order_relaxed);
  }

protected:
  explicit pool_control(pool* controlled) noexcept
      : pool_(controlled)
  {}

  pool* pool_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
