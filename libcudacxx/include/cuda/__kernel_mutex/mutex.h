// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Locks that serve threads in the order of their arrival.

#pragma once

#include <cuda/__kernel_memory/patience.h>
#include <cuda/__kernel_memory/stop.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// All zeroes is unlocked, so it can be value-initialised or set with memset, and declared __device__ or __shared__.
//
// A thread counts itself into `arrived_`, and waits until `left_` has caught up with those before it that it excludes.
// With thousands of waiters that is far faster than libcu++'s semaphore, for which they would all race at each release.
// Leaving releases, and the wait acquires. Every wait naps, which lets the holder run if it is a lane of the same warp.
template <::cuda::thread_scope Scope = ::cuda::thread_scope_device>
class kernel_shared_mutex
{
public:
  using duration = ::cuda::std::chrono::nanoseconds;

  kernel_shared_mutex()                                      = default;
  kernel_shared_mutex(const kernel_shared_mutex&)            = delete;
  kernel_shared_mutex& operator=(const kernel_shared_mutex&) = delete;

  // These two stop the kernel if no thread lets go of the lock for as long as `limit`.

  _CCCL_HOST_DEVICE void lock(duration limit = ::cuda::std::chrono::seconds{30}) noexcept
  {
    wait_for(shared(arrived_).fetch_add(writer, memory_order_relaxed), everyone, limit);
  }

  _CCCL_HOST_DEVICE void lock_shared(duration limit = ::cuda::std::chrono::seconds{30}) noexcept
  {
    wait_for(shared(arrived_).fetch_add(reader, memory_order_relaxed), writers, limit);
  }

  // These two fail if they would wait, and may fail if another thread arrives at the same moment.

  [[nodiscard]] _CCCL_HOST_DEVICE bool try_lock() noexcept
  {
    return try_arrive(writer, everyone);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE bool try_lock_shared() noexcept
  {
    return try_arrive(reader, writers);
  }

  _CCCL_HOST_DEVICE void unlock() noexcept
  {
    shared(left_).fetch_add(writer, memory_order_release);
  }

  _CCCL_HOST_DEVICE void unlock_shared() noexcept
  {
    shared(left_).fetch_add(reader, memory_order_release);
  }

private:
  // The writers' count carries into the readers' alike in both words.
  static constexpr std::uint64_t writer   = 1;
  static constexpr std::uint64_t reader   = std::uint64_t{1} << 32;
  static constexpr std::uint64_t writers  = reader - 1;
  static constexpr std::uint64_t everyone = UINT64_MAX;

  [[nodiscard]] _CCCL_HOST_DEVICE static ::cuda::atomic_ref<std::uint64_t, Scope> shared(std::uint64_t& word) noexcept
  {
    return ::cuda::atomic_ref<std::uint64_t, Scope>{word};
  }

  _CCCL_HOST_DEVICE void wait_for(std::uint64_t before, std::uint64_t excluded, duration limit) noexcept
  {
    for (patience wait{limit.count()};;)
    {
      const std::uint64_t left  = shared(left_).load(memory_order_acquire);
      const std::uint64_t ahead = (before - left) & excluded;
      if (ahead == 0)
      {
        return;
      }
      if (wait.has_run_out([=] { return left + (left >> 32); }))
      {
        ::cccl_async::stop("cccl-async: a lock has not been released for %lld ms, and a thread has given up on it\n",
                           static_cast<long long>(limit.count() / 1'000'000));
      }
      nap_in_queue(ahead & writers);
    }
  }

  [[nodiscard]] _CCCL_HOST_DEVICE bool try_arrive(std::uint64_t as, std::uint64_t excluded) noexcept
  {
    std::uint64_t before = shared(arrived_).load(memory_order_relaxed);
    return ((before - shared(left_).load(memory_order_acquire)) & excluded) == 0
           && shared(arrived_).compare_exchange_strong(before, before + as, memory_order_relaxed);
  }

  std::uint64_t arrived_;
  std::uint64_t left_;
};

// The same without readers.
template <::cuda::thread_scope Scope = ::cuda::thread_scope_device>
class kernel_mutex : kernel_shared_mutex<Scope>
{
public:
  using typename kernel_shared_mutex<Scope>::duration;
  using kernel_shared_mutex<Scope>::lock;
  using kernel_shared_mutex<Scope>::try_lock;
  using kernel_shared_mutex<Scope>::unlock;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda
{
using ::cccl_async::kernel_mutex;
using ::cccl_async::kernel_shared_mutex;
} // namespace cuda
