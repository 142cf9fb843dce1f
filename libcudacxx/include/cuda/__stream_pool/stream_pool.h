// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The pool as a libcu++ memory resource.

#pragma once

#include <cuda/__stream_pool/pool_control.h>
#include <cuda/__stream_pool/resource_interface.h>
#include <cuda/__stream_pool/scope.h>

#include <stdexcept>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// What stream_pool and stream_pool_ref share.
class pool_resource : public resource_interface<pool_resource>, public pool_control
{
public:
  // Equal resources can free each other's memory.
  [[nodiscard]] friend bool operator==(const pool_resource& left, const pool_resource& right) noexcept
  {
    return left.pool_ == right.pool_;
  }

  [[nodiscard]] friend bool operator!=(const pool_resource& left, const pool_resource& right) noexcept
  {
    return left.pool_ != right.pool_;
  }

  // For our own owners of memory, which know that `home` has been reset since they allocated.
  friend void deallocate_after_reset(const pool_resource& from, void* address, const context_stamp& home) noexcept
  {
    from.release_lost(address, home);
  }

  // For our own kernels, which take their scratch from it.
  [[nodiscard]] friend pool* pool_behind(const pool_resource& resource) noexcept
  {
    return resource.pool_;
  }

protected:
  explicit pool_resource(pool* implementation) noexcept
      : pool_control(implementation)
  {}

  // Calls `open(status)`, and throws if that gives no pool.
  template <class Open>
  static pool* opened(int device, Open open)
  {
    cudaError_t status = cudaSuccess;
    pool* const result = open(status);
    if (result == nullptr)
    {
      throw bad_alloc{formatted("cannot make a stream pool on device %d: %s", device, runtime::error_text(status))};
    }
    return result;
  }

  static void check_wrapped(int device, cudaMemPool_t wrapped)
  {
    const relaxed_capture_scope relaxed;
    bool writable = false;
    const cudaError_t status =
      wrapped != nullptr ? runtime::pool_is_writable_from(wrapped, device, writable) : cudaSuccess;
    if (!writable)
    {
      const char* const reason = wrapped == nullptr ? "the handle is null" : "the device cannot write to its memory";
      throw std::invalid_argument{formatted("cannot wrap a memory pool on device %d: %s", device,
                                            status != cudaSuccess ? runtime::error_text(status) : reason)
                                    .data()};
    }
  }

private:
  friend resource_interface;

  [[nodiscard]] void* obtain(const request& asked, const stream_state* stream) const
  {
    if (void* const reused = stream != nullptr ? pool_->try_reuse(*stream, asked) : nullptr)
    {
      return reused;
    }
    const outcome result =
      pool_->allocate_cold(asked, stream, stream != nullptr ? locate_stream(*stream) : locate_primary_context());
    if (!result.ok())
    {
      throw bad_alloc{describe_failure(asked, "memory", result)};
    }
    return result.address;
  }

  void give_back(void* address, const stream_state* stream) const noexcept
  {
    pool_->deallocate(address, stream);
  }

  [[nodiscard]] stream_location locate_primary_context() const noexcept
  {
    const relaxed_capture_scope relaxed;
    stream_location primary{nullptr, device(), runtime::start_primary_context(device())};
    primary.status =
      primary.status == cudaSuccess ? runtime::primary_context(device(), primary.context) : primary.status;
    return primary;
  }
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda::mr
{

using stream_pool_path = ::cccl_async::pool_path;

// Owns a pool on one device: a per-stream cache over a driver pool, or over cudaMalloc.
class CCCL_ASYNC_DETAIL_ABI_TAG stream_pool : public ::cccl_async::pool_resource
{
public:
  explicit stream_pool(int device)
      : pool_resource(created(device, nullptr))
  {}

  // A cache over the caller's `driver_pool`, which must outlive it, and whose settings stay as they are.
  [[nodiscard]] static stream_pool wrap(int device, cudaMemPool_t driver_pool)
  {
    check_wrapped(device, driver_pool);
    return stream_pool{created(device, driver_pool)};
  }

  // Free all memory first, and destroy the graphs that freed any. Waits for the device if cached blocks may still be in
  // use.
  ~stream_pool()
  {
    destroy();
  }

  stream_pool(const stream_pool&)            = delete;
  stream_pool& operator=(const stream_pool&) = delete;

private:
  friend stream_pool& default_stream_pool(int device);

  explicit stream_pool(::cccl_async::pool* adopted) noexcept
      : pool_resource(adopted)
  {}

  static ::cccl_async::pool* created(int device, cudaMemPool_t wrapped)
  {
    return opened(device, [=](cudaError_t& status) { return ::cccl_async::pool::create(device, status, wrapped); });
  }
};

// A trivially copyable reference to a stream_pool, which must outlive it.
class CCCL_ASYNC_DETAIL_ABI_TAG stream_pool_ref : public ::cccl_async::pool_resource,
                                                  public ::cccl_async::environment_entry<stream_pool_ref>
{
public:
  stream_pool_ref(stream_pool& owner) noexcept
      : pool_resource(owner)
  {}
};

// The pool that thrust::cuda::par_nosync uses on `device`. It lives as long as the process.
[[nodiscard]] CCCL_ASYNC_DETAIL_PROCESS_WIDE inline stream_pool& default_stream_pool(int device)
{
  static ::cccl_async::per_device<stream_pool> resources;
  ::cccl_async::pool* const pool =
    stream_pool::opened(device, [=](cudaError_t& status) { return ::cccl_async::default_pool(device, status); });
  return *resources.find_or_make(device, [pool] { return new stream_pool(pool); });
}

using stream_pool_scope = ::cccl_async::pool_scope;

[[nodiscard]] CCCL_ASYNC_DETAIL_ABI_TAG inline stream_pool_scope get_stream_pool_scope() noexcept
{
  return ::cccl_async::process_scope::is_all() ? stream_pool_scope::all : stream_pool_scope::nosync;
}

// Overrides CCCL_ASYNC_SCOPE, at any time. Going back to `nosync` trims the pools that hold idle vectors.
CCCL_ASYNC_DETAIL_ABI_TAG inline void set_stream_pool_scope(stream_pool_scope scope)
{
  ::cccl_async::process_scope::set(scope);
  for (int device = 0; scope == stream_pool_scope::nosync && device < ::cccl_async::max_devices; ++device)
  {
    if (::cccl_async::default_pools.find(device) != nullptr
        && default_stream_pool(device).statistics().idle_vector_bytes != 0)
    {
      default_stream_pool(device).trim();
    }
  }
}

} // namespace cuda::mr
