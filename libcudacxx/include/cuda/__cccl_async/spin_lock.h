// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A host lock for what is seldom contended. It takes one atomic operation where std::mutex takes two, and needs neither
// a constructor nor a destructor to run.

#pragma once

#include <cuda/__cccl_async/config.h>

#include <atomic>
#include <thread>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

class spin_lock
{
public:
  [[nodiscard]] bool try_lock() noexcept
  {
    return !held_.exchange(true, std::memory_order_acquire);
  }

  void lock() noexcept
  {
    while (!try_lock())
    {
      std::this_thread::yield();
    }
  }

  void unlock() noexcept
  {
    held_.store(false, std::memory_order_release);
  }

private:
  std::atomic<bool> held_{false};
};

// For any std::unique_lock. False if it is held and the caller may not wait.
template <class Lock>
[[nodiscard]] bool acquire(Lock& lock, bool may_wait)
{
  if (may_wait)
  {
    lock.lock();
  }
  return may_wait || lock.try_lock();
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
