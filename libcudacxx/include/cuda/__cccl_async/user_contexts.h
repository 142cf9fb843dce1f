// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The contexts from cuCtxCreate whose kernels may use an owner's memory. A wait for the device does not cover them.

#pragma once

#include <cuda/__cccl_async/context_stamp.h>
#include <cuda/__cccl_async/device_wait.h>

#include <atomic>
#include <new>
#include <utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// CUDA cannot list a device's contexts, so an owner notes each that it meets. They may be destroyed before it.
// Thread-safe.
class user_contexts
{
public:
  user_contexts() = default;

  ~user_contexts()
  {
    for (const entry* used = newest_.load(std::memory_order_acquire); used != nullptr;)
    {
      delete std::exchange(used, used->older);
    }
  }

  user_contexts(const user_contexts&)            = delete;
  user_contexts& operator=(const user_contexts&) = delete;

  // Null, the primary context, its green parts and the contexts of other devices will not be waited for.
  void note(int device, runtime::context context) noexcept
  {
    const context_stamp stamp = context_stamp::of(context);
    const entry* known        = newest_.load(std::memory_order_acquire);
    while (known != nullptr && known->stamp.id != stamp.id)
    {
      known = known->older;
    }
    if (known == nullptr && stamp.context != nullptr)
    {
      add(device, stamp);
    }
  }

  void note_current(int device) noexcept
  {
    runtime::context current = nullptr;
    note(device, runtime::current_context(current) == cudaSuccess ? current : nullptr);
  }

  // Waits for those that are left, and for the caller's own. A wait fails only where no work can run any more.
  CCCL_ASYNC_DETAIL_SLOW_PATH void wait(int device) noexcept
  {
    note_current(device);
    for (const entry* used = newest_.load(std::memory_order_acquire); used != nullptr; used = used->older)
    {
      if (used->needs_wait && used->stamp.fate() == context_fate::alive)
      {
        static_cast<void>(wait_for_context(used->stamp.context));
      }
    }
  }

private:
  struct entry
  {
    context_stamp stamp;
    bool needs_wait;
    const entry* older;
  };

  // Asks a stream of its own, since a query of the legacy stream can invalidate a capture.
  static bool current_is_green() noexcept
  {
    cudaStream_t stream = nullptr;
    if (runtime::create_stream(stream) != cudaSuccess)
    {
      return false;
    }
    const bool is_green = runtime::is_green(stream);
    runtime::destroy_stream(stream);
    return is_green;
  }

  // If in doubt, true.
  static bool is_beyond_device_wait(int device, runtime::context context) noexcept
  {
    const context_scope scope{context};
    int its_device           = device;
    runtime::context primary = nullptr;
    if (scope.status() != cudaSuccess || runtime::current_device(its_device) != cudaSuccess)
    {
      return true;
    }
    runtime::primary_context(device, primary);
    return its_device == device && context != primary && !current_is_green();
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH void add(int device, const context_stamp& stamp) noexcept
  {
    if (auto* const added = new (std::nothrow) entry{stamp, is_beyond_device_wait(device, stamp.context), nullptr})
    {
      while (!newest_.compare_exchange_weak(added->older, added, std::memory_order_acq_rel))
      {
      }
    }
  }

  // The list only grows, so a wait holds no lock. Release and acquire publish each entry.
  std::atomic<const entry*> newest_{nullptr};
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
