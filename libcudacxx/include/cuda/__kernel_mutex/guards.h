// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Hold a lock for a scope. Further arguments go to the call that takes it.

#pragma once

#include <cuda/__cccl_async/config.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

template <class Mutex>
class kernel_lock_guard
{
public:
  template <class... Limit>
  _CCCL_HOST_DEVICE explicit kernel_lock_guard(Mutex& mutex, Limit... limit) noexcept
      : mutex_(&mutex)
  {
    mutex.lock(limit...);
  }

  _CCCL_HOST_DEVICE ~kernel_lock_guard()
  {
    mutex_->unlock();
  }

  kernel_lock_guard(const kernel_lock_guard&)            = delete;
  kernel_lock_guard& operator=(const kernel_lock_guard&) = delete;

private:
  Mutex* mutex_;
};

template <class Mutex>
class kernel_shared_guard
{
public:
  template <class... Limit>
  _CCCL_HOST_DEVICE explicit kernel_shared_guard(Mutex& mutex, Limit... limit) noexcept
      : mutex_(&mutex)
  {
    mutex.lock_shared(limit...);
  }

  _CCCL_HOST_DEVICE ~kernel_shared_guard()
  {
    mutex_->unlock_shared();
  }

  kernel_shared_guard(const kernel_shared_guard&)            = delete;
  kernel_shared_guard& operator=(const kernel_shared_guard&) = delete;

private:
  Mutex* mutex_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda
{
using ::cccl_async::kernel_lock_guard;
using ::cccl_async::kernel_shared_guard;
} // namespace cuda
