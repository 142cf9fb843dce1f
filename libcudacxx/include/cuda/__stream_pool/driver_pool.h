// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A CUDA memory pool, used so as to avoid the driver's slow and wasteful cases. Those were measured on driver 580.

#pragma once

#include <cuda/__cccl_async/stream_state.h>
#include <cuda/__stream_pool/side_stream.h>

#include <atomic>
#include <cstdint>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Thread-safe, except that only one thread at a time may call `open`. Callers hold a relaxed_capture_scope.
class driver_pool
{
public:
  // A wrapped pool stays its owner's: it is neither configured nor destroyed.
  CCCL_ASYNC_DETAIL_WRAPPER explicit driver_pool(cudaMemPool_t wrapped) noexcept
      : is_wrapped_(wrapped != nullptr)
      , handle_(wrapped)
  {}

  CCCL_ASYNC_DETAIL_WRAPPER ~driver_pool()
  {
    if (is_private())
    {
      const relaxed_capture_scope relaxed;
      runtime::destroy_pool(handle());
    }
  }

  driver_pool(const driver_pool&)            = delete;
  driver_pool& operator=(const driver_pool&) = delete;

  // Makes a private pool, unless there is a pool already.
  [[nodiscard]] CCCL_ASYNC_DETAIL_WRAPPER cudaError_t open(int device) noexcept
  {
    cudaMemPool_t opened     = handle();
    const cudaError_t status = opened != nullptr ? cudaSuccess : runtime::create_pool(device, opened);
    handle_.store(status == cudaSuccess ? opened : nullptr, std::memory_order_release);
    return status;
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_WRAPPER cudaError_t set_retention(std::size_t bytes) const noexcept
  {
    return is_private() ? runtime::set_release_threshold(handle(), bytes) : cudaSuccess;
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_WRAPPER bool is_wrapped() const noexcept
  {
    return is_wrapped_;
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH std::size_t reserved_bytes() const noexcept
  {
    std::uint64_t bytes = 0;
    return handle() != nullptr && runtime::reserved_memory(handle(), bytes) == cudaSuccess ? bytes : 0;
  }

  // What a private pool has beyond our blocks, with the frees that are still queued. The driver's own count of used
  // memory will not do: it misses frees through cudaFree.
  [[nodiscard]] CCCL_ASYNC_DETAIL_WRAPPER std::size_t spare_bytes() const noexcept
  {
    const std::size_t reserved = reserved_bytes();
    const std::size_t used     = used_bytes_.load(std::memory_order_relaxed);
    return reserved > used && !is_wrapped_ ? reserved - used : 0;
  }

  // Sets the allocation of `fresh`, whose footprint is given.
  [[nodiscard]] CCCL_ASYNC_DETAIL_WRAPPER cudaError_t allocate(block& fresh, const stream_state& stream) noexcept
  {
    cudaError_t status = cudaSuccess;
    if (!fresh.cacheable || !side_.stands_in_for(stream.id) || !allocate_aside(fresh))
    {
      extend_for(fresh.footprint, stream);
      status = runtime::allocate_async(fresh.allocation, fresh.footprint, handle(), stream.handle);
    }
    used_bytes_.fetch_add(status == cudaSuccess && !stream.capturing ? fresh.footprint : 0, std::memory_order_relaxed);
    return status;
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_WRAPPER cudaError_t free_in_order(const block& freed,
                                                                    const stream_state& stream) noexcept
  {
    side_.note_free_on(stream.id);
    if (freed.footprint >= least_extended)
    {
      last_large_free_.store(freed.footprint, std::memory_order_relaxed);
    }
    return runtime::free_async(freed.allocation, stream.handle);
  }

  // For a block that no work uses any more. A free on a stream keeps a wrapped pool's count right for its owner.
  [[nodiscard]] CCCL_ASYNC_DETAIL_WRAPPER cudaError_t free_now(const block& freed, runtime::context primary) noexcept
  {
    cudaStream_t side = is_wrapped_ ? side_.get(context_stamp::of(primary)) : nullptr;
    return side != nullptr ? runtime::free_async(freed.allocation, side) : runtime::free_sync(freed.allocation);
  }

  CCCL_ASYNC_DETAIL_WRAPPER void write_off(std::size_t bytes) noexcept
  {
    used_bytes_.fetch_sub(bytes, std::memory_order_relaxed);
  }

  // Releases only memory whose free the driver has seen complete.
  CCCL_ASYNC_DETAIL_WRAPPER void trim() const noexcept
  {
    if (handle() != nullptr)
    {
      runtime::trim_pool(handle());
    }
  }

  // Has the driver look. It does when a free's own stream is waited for, which may be gone; in cudaDeviceSynchronize,
  // which breaks captures; and when an allocation needs the memory. That allocation could fail the calls of a wrapped
  // pool's owner, so there only the side stream's frees are collected.
  void collect_finished_frees(runtime::context primary) noexcept
  {
    const std::size_t bytes = spare_bytes();
    cudaStream_t side       = bytes != 0 || is_wrapped_ ? side_.get(context_stamp::of(primary)) : nullptr;
    if (side == nullptr)
    {
      return;
    }
    if (void* all = nullptr; bytes != 0 && runtime::allocate_async(all, bytes, handle(), side) == cudaSuccess)
    {
      free_unrecorded(all, side);
    }
    runtime::wait_for_stream(side);
  }

private:
  static constexpr std::size_t extension_slack = std::size_t{64} << 20U; // More than the gaps beside small blocks.
  static constexpr std::size_t least_extended  = 4 * extension_slack;

  [[nodiscard]] CCCL_ASYNC_DETAIL_WRAPPER cudaMemPool_t handle() const noexcept
  {
    return handle_.load(std::memory_order_acquire);
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_WRAPPER bool is_private() const noexcept
  {
    return handle() != nullptr && !is_wrapped_;
  }

  // Nothing could free it later, so a failure is tried again at once.
  CCCL_ASYNC_DETAIL_WRAPPER static void free_unrecorded(void* allocation, cudaStream_t stream) noexcept
  {
    if (runtime::free_async(allocation, stream) != cudaSuccess)
    {
      runtime::free_async(allocation, stream);
    }
  }

  // The memory is any stream's once the side stream is idle. It is at once, unless the driver is so short of memory
  // that it has put the allocation behind another stream's free.
  CCCL_ASYNC_DETAIL_WRAPPER bool allocate_aside(block& fresh) noexcept
  {
    cudaStream_t side = side_.get(fresh.home);
    if (side == nullptr || runtime::allocate_async(fresh.allocation, fresh.footprint, handle(), side) != cudaSuccess)
    {
      return false;
    }
    const bool ready = runtime::query_stream(side) == cudaSuccess;
    if (!ready)
    {
      free_unrecorded(fresh.allocation, side);
    }
    return ready;
  }

  // If a request is a little larger than a free that is still queued, the driver adds the whole request to the pool,
  // and so doubles it. Asked for the old size and the difference, it adds only the difference, next to the old block.
  CCCL_ASYNC_DETAIL_WRAPPER void extend_for(std::size_t bytes, const stream_state& stream) noexcept
  {
    const std::size_t last = last_large_free_.load(std::memory_order_relaxed);
    if (last >= bytes || last <= bytes / 2 || stream.capturing)
    {
      return;
    }
    const std::size_t spare = spare_bytes();
    void* old_part          = nullptr;
    void* new_part          = nullptr;
    if (spare >= last && spare < bytes + extension_slack
        && runtime::allocate_async(old_part, last, handle(), stream.handle) == cudaSuccess)
    {
      if (runtime::allocate_async(new_part, bytes - last + extension_slack, handle(), stream.handle) == cudaSuccess)
      {
        free_unrecorded(new_part, stream.handle);
      }
      free_unrecorded(old_part, stream.handle);
    }
  }

  bool is_wrapped_;
  side_stream side_;
  std::atomic<cudaMemPool_t> handle_; // Release and acquire publish the pool.
  // Relaxed: these publish nothing.
  std::atomic<std::size_t> used_bytes_{0};
  std::atomic<std::size_t> last_large_free_{0};
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
