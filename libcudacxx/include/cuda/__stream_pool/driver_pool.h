// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A CUDA memory pool, used so as to avoid the driver's slow and wasteful cases. Those were measured on driver 580.

#pragma once

#include <cuda/__cccl_async/spin_lock.h>
#include <cuda/__cccl_async/stream_state.h>
#include <cuda/__stream_pool/request.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// A thread's exit destroys its per-thread stream. If that stream has used a memory pool and still has work, the driver
// leaves the clean-up to its callback thread. It cannot start that from an exiting thread, and retries for ever, so it
// is started beforehand. Only once for each context: under compute-sanitizer, making a stream can deadlock with that
// clean-up.
CCCL_ASYNC_DETAIL_PROCESS_WIDE CCCL_ASYNC_DETAIL_SLOW_PATH inline void
prepare_for_thread_exit(const stream_state& stream, runtime::context context) noexcept
{
  static std::array<unsigned long long, 64> prepared{}; // Contexts' ids plus one, placed by the low bits.
  static spin_lock mutex; // Guards `prepared`.

  unsigned long long id = 0;
  if (stream.handle == cudaStreamPerThread && runtime::context_id(context, id) == cudaSuccess)
  {
    const std::scoped_lock lock{mutex};
    unsigned long long& known = prepared[id % prepared.size()];
    known                     = known == id + 1 || runtime::start_callback_thread() == cudaSuccess ? id + 1 : known;
  }
}

// Thread-safe, except that only one thread at a time may call `open`. Callers hold a relaxed_capture_scope.
class driver_pool
{
public:
  // A wrapped pool stays its owner's: it is neither configured nor destroyed.
  explicit driver_pool(cudaMemPool_t wrapped) noexcept
      : is_wrapped_(wrapped != nullptr)
      , handle_(wrapped)
  {}

  ~driver_pool()
  {
    if (side_home_.fate() == context_fate::alive)
    {
      runtime::destroy_stream(side_);
    }
    if (is_private())
    {
      runtime::destroy_pool(handle());
    }
  }

  driver_pool(const driver_pool&)            = delete;
  driver_pool& operator=(const driver_pool&) = delete;

  // Makes a private pool, unless there is a pool already.
  [[nodiscard]] cudaError_t open(int device) noexcept
  {
    cudaMemPool_t opened     = handle();
    const cudaError_t status = opened != nullptr ? cudaSuccess : runtime::create_pool(device, opened);
    handle_.store(status == cudaSuccess ? opened : nullptr, std::memory_order_release);
    return status;
  }

  [[nodiscard]] cudaError_t set_release_threshold(std::size_t bytes) const noexcept
  {
    return is_private() ? runtime::set_release_threshold(handle(), bytes) : cudaSuccess;
  }

  [[nodiscard]] bool is_wrapped() const noexcept
  {
    return is_wrapped_;
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH std::size_t reserved_bytes() const noexcept
  {
    std::uint64_t bytes = 0;
    return handle() != nullptr && runtime::reserved_memory(handle(), bytes) == cudaSuccess ? bytes : 0;
  }

  // The driver's own count will not do: it misses frees through cudaFree.
  [[nodiscard]] std::size_t used_bytes() const noexcept
  {
    return used_bytes_.load(std::memory_order_relaxed);
  }

  // What a private pool has beyond our blocks, with the frees that are still queued.
  [[nodiscard]] std::size_t spare_bytes() const noexcept
  {
    const std::size_t reserved = reserved_bytes();
    const std::size_t used     = used_bytes();
    return reserved > used && !is_wrapped_ ? reserved - used : 0;
  }

  // Sets the base of `fresh`, whose other fields are given.
  //
  // The driver keeps books on every stream that has used a memory pool, and goes through them all at each wait for one
  // of them, and in allocations. With 1,000 such streams that is 4 us a wait and up to 3 ms an allocation. So memory
  // `for_cache` is allocated on a side stream, on which no work ever runs.
  [[nodiscard]] cudaError_t allocate(allocation& fresh, const stream_state& stream, bool for_cache) noexcept
  {
    cudaError_t status = cudaSuccess;
    if (!for_cache || last_to_free(stream).load(std::memory_order_relaxed) == stream.id || !allocate_aside(fresh))
    {
      extend_for(fresh.bytes, stream);
      status = runtime::allocate_async(fresh.base, fresh.bytes, handle(), stream.handle);
    }
    used_bytes_.fetch_add(status == cudaSuccess && !stream.capturing ? fresh.bytes : 0, std::memory_order_relaxed);
    return status;
  }

  [[nodiscard]] cudaError_t free_in_order(const allocation& freed, const stream_state& stream) noexcept
  {
    last_to_free(stream).store(stream.id, std::memory_order_relaxed);
    if (freed.bytes >= least_extended)
    {
      last_large_free_.store(freed.bytes, std::memory_order_relaxed);
    }
    return runtime::free_async(freed.base, stream.handle);
  }

  // For memory that no work uses any more. cudaFree does not wait for a pool's memory. A free on a stream keeps a
  // wrapped pool's count right for its owner.
  [[nodiscard]] cudaError_t free_now(const allocation& freed, runtime::context primary) noexcept
  {
    cudaStream_t side = is_wrapped_ ? side_stream(context_stamp::of(primary)) : nullptr;
    return side != nullptr ? runtime::free_async(freed.base, side) : runtime::free_sync(freed.base);
  }

  void write_off(std::size_t bytes) noexcept
  {
    used_bytes_.fetch_sub(bytes, std::memory_order_relaxed);
  }

  // Releases only memory whose free the driver has seen complete.
  void trim() const noexcept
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
    cudaStream_t side       = bytes != 0 || is_wrapped_ ? side_stream(context_stamp::of(primary)) : nullptr;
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

  // Null on failure. `primary` is the primary context as it is now: a reset has taken any earlier stream.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH cudaStream_t side_stream(const context_stamp& primary) noexcept
  {
    if (primary.context == nullptr)
    {
      return nullptr;
    }
    const std::scoped_lock lock{side_mutex_};
    if (side_home_.context == nullptr || side_home_.id != primary.id)
    {
      const context_scope scope{primary.context};
      if (scope.status() != cudaSuccess || runtime::create_stream(side_) != cudaSuccess)
      {
        return nullptr;
      }
      side_home_ = primary;
    }
    return side_;
  }

private:
  static constexpr std::size_t extension_slack = std::size_t{64} << 20U; // More than the gaps beside small blocks.
  static constexpr std::size_t least_extended  = 4 * extension_slack;

  [[nodiscard]] cudaMemPool_t handle() const noexcept
  {
    return handle_.load(std::memory_order_acquire);
  }

  [[nodiscard]] bool is_private() const noexcept
  {
    return handle() != nullptr && !is_wrapped_;
  }

  // A stream that has queued a free is on the driver's books anyway, and only its own allocations can have that memory
  // before the free completes. Forgetting such a stream costs only memory.
  [[nodiscard]] std::atomic<unsigned long long>& last_to_free(const stream_state& stream) noexcept
  {
    return last_to_free_[stream.id % last_to_free_.size()];
  }

  // Nothing could free it later, so a failure is tried again at once.
  static void free_unrecorded(void* address, cudaStream_t stream) noexcept
  {
    if (runtime::free_async(address, stream) != cudaSuccess)
    {
      runtime::free_async(address, stream);
    }
  }

  // The memory is any stream's once the side stream is idle. It is at once, unless the driver is so short of memory
  // that it has put the allocation behind another stream's free.
  bool allocate_aside(allocation& fresh) noexcept
  {
    cudaStream_t side = side_stream(fresh.home);
    if (side == nullptr || runtime::allocate_async(fresh.base, fresh.bytes, handle(), side) != cudaSuccess)
    {
      return false;
    }
    const bool ready = runtime::query_stream(side) == cudaSuccess;
    if (!ready)
    {
      free_unrecorded(fresh.base, side);
    }
    return ready;
  }

  // If a request is a little larger than a free that is still queued, the driver adds the whole request to the pool,
  // and so doubles it. Asked for the old size and the difference, it adds only the difference, next to the old block.
  void extend_for(std::size_t bytes, const stream_state& stream) noexcept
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
  std::atomic<cudaMemPool_t> handle_; // Release and acquire publish the pool.
  // Relaxed: these publish nothing.
  std::atomic<std::size_t> used_bytes_{0};
  std::atomic<std::size_t> last_large_free_{0};
  std::array<std::atomic<unsigned long long>, 251> last_to_free_{};

  spin_lock side_mutex_; // Guards what follows.
  context_stamp side_home_;
  cudaStream_t side_ = nullptr;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
