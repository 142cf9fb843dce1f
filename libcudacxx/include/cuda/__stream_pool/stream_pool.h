// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The pool as a libcu++ memory resource.

#pragma once

#include <cuda/__cccl_async/config.h>
#include <cuda/__stream_pool/default_pool.h>
#include <cuda/__stream_pool/failure_message.h>

#if CCCL_ASYNC_DETAIL_HAS_STREAM_DIRECTORY
#  include <cuda/__stream/stream_ref.h>
#else
#  include <cuda/stream_ref>
#endif
#if CCCL_ASYNC_DETAIL_HAS_RESOURCE_PROPERTIES
#  include <cuda/__memory_resource/properties.h>
#endif

#include <cstdio>
#include <new>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

class CCCL_ASYNC_DETAIL_PROCESS_WIDE bad_alloc : public std::bad_alloc
{
public:
  explicit bad_alloc(const message& text) noexcept
      : text_(text)
  {}

  [[nodiscard]] const char* what() const noexcept override
  {
    return text_.data();
  }

private:
  message text_;
};

// What stream_pool and stream_pool_ref share: the resource interface, in the spellings of every CCCL 3 release.
//
// Allocation throws std::bad_alloc and gives null for zero bytes. Freeing never throws, and needs only the address.
class pool_resource
{
public:
  // Memory for work on `stream` from now on. The stream must belong to the pool's device.
  //
  // Leave `PerThread` alone. It gives stream 0 the meaning that it has in the caller's translation unit.
  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  [[nodiscard]] void* allocate(::cuda::stream_ref stream, std::size_t bytes,
                               std::size_t alignment = driver_alignment) const
  {
    const request asked{bytes, 1, alignment};
    return checked(asked, pool_->allocate(inspect_stream(explicit_handle(stream.get(), PerThread)), asked));
  }

  // Frees after the work now on `stream`, which must be ordered after the allocation and after every use.
  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  void deallocate(::cuda::stream_ref stream, void* address, std::size_t /*bytes*/,
                  std::size_t /*alignment*/ = driver_alignment) const noexcept
  {
    if (address != nullptr && !pool_->deallocate(inspect_stream(explicit_handle(stream.get(), PerThread)), address))
    {
      report_unknown(address);
    }
  }

  // Memory for any stream, from cudaMalloc.
  [[nodiscard]] void* allocate_sync(std::size_t bytes, std::size_t alignment = driver_alignment) const
  {
    const request asked{bytes, 1, alignment};
    return checked(asked, pool_->allocate_sync(asked));
  }

  // Frees at once. The allocation, if it was on a stream, and every use must have completed.
  void deallocate_sync(void* address, std::size_t /*bytes*/,
                       std::size_t /*alignment*/ = driver_alignment) const noexcept
  {
    if (address != nullptr && !pool_->deallocate_sync(address))
    {
      report_unknown(address);
    }
  }

  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  [[nodiscard]] void* allocate_async(std::size_t bytes, std::size_t alignment, ::cuda::stream_ref stream) const
  {
    return allocate<PerThread>(stream, bytes, alignment);
  }

  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  void deallocate_async(void* address, std::size_t bytes, std::size_t alignment,
                        ::cuda::stream_ref stream) const noexcept
  {
    deallocate<PerThread>(stream, address, bytes, alignment);
  }

  [[nodiscard]] void* allocate(std::size_t bytes, std::size_t alignment = driver_alignment) const
  {
    return allocate_sync(bytes, alignment);
  }

  void deallocate(void* address, std::size_t bytes, std::size_t alignment = driver_alignment) const noexcept
  {
    deallocate_sync(address, bytes, alignment);
  }

  [[nodiscard]] int device() const noexcept
  {
    return pool_->memory().device();
  }

  struct statistics_type
  {
    bool uses_driver_pool; // False on the cudaMalloc fallback.
    std::size_t driver_allocations; // Since the pool was made. A cache hit makes none.
    std::size_t cached_bytes; // Idle in the cache.
  };

  [[nodiscard]] statistics_type statistics() const noexcept
  {
    return {pool_->memory().has_pool(), pool_->memory().allocations(), pool_->cached_bytes()};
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

#if CCCL_ASYNC_DETAIL_HAS_RESOURCE_PROPERTIES
  friend constexpr void get_property(const pool_resource& /*unused*/, ::cuda::mr::device_accessible /*unused*/) noexcept
  {}
#endif

protected:
  explicit pool_resource(pool* implementation) noexcept
      : pool_(implementation)
  {}

  // Calls `open(device, status)`, and throws if that gives no pool.
  template <class Open>
  static pool* opened(int device, Open open)
  {
    cudaError_t status = cudaSuccess;
    pool* const result = open(device, status);
    if (result == nullptr)
    {
      throw bad_alloc{formatted("cannot make a stream pool on device %d: %s", device, runtime::error_text(status))};
    }
    return result;
  }

  [[nodiscard]] pool* implementation() const noexcept
  {
    return pool_;
  }

private:
  static void* checked(const request& asked, const outcome& result)
  {
    if (!result.ok())
    {
      throw bad_alloc{describe_failure(asked, "memory", result)};
    }
    return result.address;
  }

  void report_unknown(void* address) const noexcept
  {
    std::fprintf(stderr, "cccl-async: %p is not in use from this pool on device %d. The free is ignored.\n", address,
                 device());
  }

  pool* pool_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda::mr
{

// Owns a pool on one device: a per-stream cache over a private driver pool, or over cudaMalloc. Thread-safe.
class stream_pool : public ::cccl_async::pool_resource
{
public:
  explicit stream_pool(int device)
      : pool_resource(opened(device, ::cccl_async::pool::create))
  {}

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

  explicit stream_pool(::cccl_async::pool* never_destroyed) noexcept
      : pool_resource(never_destroyed)
  {}
};

// A trivially copyable reference to a stream_pool, which must outlive it.
class stream_pool_ref : public ::cccl_async::pool_resource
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
  ::cccl_async::pool* const pool = stream_pool::opened(device, ::cccl_async::default_pool);
  return *resources.find_or_make(pool->memory().device(), [pool] { return new stream_pool(pool); });
}

} // namespace cuda::mr
