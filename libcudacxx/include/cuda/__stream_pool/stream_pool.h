// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The pool as a libcu++ memory resource.

#pragma once

#include <cuda/__stream_pool/failure_message.h>
#include <cuda/__stream_pool/pool_control.h>
#include <cuda/__stream_pool/resource_interface.h>

#include <cstdio>
#include <stdexcept>
#include <string>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// What stream_pool and stream_pool_ref share. Every member is thread-safe, and none disturbs a graph capture.
class pool_resource : public resource_interface<pool_resource>
{
public:
  using statistics_type = pool_statistics;
  using settings_type   = pool_settings;

  [[nodiscard]] int device() const noexcept
  {
    return pool_->memory().device();
  }

  // Makes no CUDA call.
  [[nodiscard]] statistics_type statistics() const noexcept
  {
    return pool_control::statistics(*pool_);
  }

  // All that is taken from the device: in use, cached, or idle in the driver's pool. Only the driver knows.
  [[nodiscard]] std::size_t reserved_bytes() const noexcept
  {
    return pool_control{*pool_}.reserved_bytes();
  }

  // Starts both peaks again from the present.
  void reset_peaks() const noexcept
  {
    pool_control{*pool_}.reset_peaks();
  }

  // Gives all idle memory back to the device, and returns how much that was. Waits for the device if some may be busy.
  std::size_t trim() const noexcept // NOLINT(modernize-use-nodiscard)
  {
    return pool_control{*pool_}.trim();
  }

  [[nodiscard]] settings_type settings() const noexcept
  {
    return pool_control::settings(*pool_);
  }

  // The setters throw std::runtime_error if CUDA refuses, and then change nothing. Those for the retention, the cache
  // and the fallback call `trim` if the pool holds memory that it now should not.

  void set_retention(std::size_t bytes) const
  {
    change(&pool_settings::retention, bytes);
  }

  // Takes what CCCL_ASYNC_RETENTION takes, and throws std::invalid_argument otherwise.
  void set_retention(const std::string& size) const
  {
    std::size_t bytes = 0;
    if (size.find('\0') != std::string::npos || !read_size(size.c_str(), pool_->memory().total_bytes(), bytes))
    {
      throw std::invalid_argument{
        formatted("the retention is \"%.100s\", but must be %s", size.c_str(), accepted_sizes).data()};
    }
    set_retention(bytes);
  }

  void set_caching(bool on) const
  {
    change(&pool_settings::caching, on);
  }

  void set_fallback(bool on) const
  {
    change(&pool_settings::fallback, on, true);
  }

  void set_strict(bool on) const
  {
    change(&pool_settings::strict, on);
  }

  void set_logging(bool on) const
  {
    change(&pool_settings::logging, on);
  }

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
    from.pool_->deallocate_after_reset(address, home);
  }

protected:
  explicit pool_resource(pool* implementation) noexcept
      : pool_(implementation)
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

  [[nodiscard]] pool* implementation() const noexcept
  {
    return pool_;
  }

private:
  friend resource_interface;

  [[nodiscard]] void* obtain(const request& asked, const stream_state* stream) const
  {
    const outcome result = stream != nullptr ? pool_->allocate(*stream, asked) : pool_->allocate_sync(asked);
    if (!result.ok())
    {
      throw bad_alloc{describe_failure(asked, "memory", result)};
    }
    return result.address;
  }

  void give_back(void* address, const stream_state* stream) const noexcept
  {
    if (!(stream != nullptr ? pool_->deallocate(*stream, address) : pool_->deallocate_sync(address)))
    {
      std::fprintf(stderr, "cccl-async: %p is not in use from this pool on device %d. The free is ignored.\n", address,
                   device());
    }
  }

  template <class Value>
  void change(Value pool_settings::* setting, Value value, bool choose_path = false) const
  {
    if (const cudaError_t status = pool_control{*pool_}.change(setting, value, choose_path); status != cudaSuccess)
    {
      throw std::runtime_error{
        formatted("cannot change the stream pool of device %d: %s", device(), runtime::error_text(status)).data()};
    }
  }

  pool* pool_;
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
    delete implementation();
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
  return *resources.find_or_make(pool->memory().device(), [pool] { return new stream_pool(pool); });
}

} // namespace cuda::mr
