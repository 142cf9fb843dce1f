// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Host memory that kernels can read and write.

#pragma once

#include <cuda/__kernel_memory/host_access.h>
#include <cuda/__kernel_memory/host_pages.h>

#include <cstring>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Zeroed. The memory is ours and only registered, so a thread that polls it survives cudaDeviceReset and the runtime's
// exit. No kernel may be using it when it is destroyed.
class mapped_buffer
{
public:
  mapped_buffer(const device_home& home, std::size_t bytes, const char* action)
      : home_(home)
      , on_host_(bytes)
  {
    std::memset(on_host_.get(), 0, on_host_.size());
    const relaxed_capture_scope relaxed;
    const context_scope scope{home.stamp.context};
    require_success<bad_alloc>(scope.status(), action);
    require_success<bad_alloc>(runtime::register_mapped(on_host_.get(), on_device_, on_host_.size()), action);
  }

  ~mapped_buffer()
  {
    const relaxed_capture_scope relaxed;
    if (!home_.was_reset())
    {
      const context_scope scope{home_.stamp.context};
      if (scope.status() != cudaSuccess || runtime::unregister_mapped(on_host_.get()) != cudaSuccess)
      {
        on_host_.keep_for_ever(); // The driver would refuse to register its next owner.
      }
    }
  }

  mapped_buffer(const mapped_buffer&)            = delete;
  mapped_buffer& operator=(const mapped_buffer&) = delete;

  template <class T>
  [[nodiscard]] T* on_host() const noexcept
  {
    return reinterpret_cast<T*>(on_host_.get());
  }

  template <class T>
  [[nodiscard]] T* on_device() const noexcept
  {
    return static_cast<T*>(on_device_);
  }

private:
  device_home home_;
  host_pages on_host_;
  void* on_device_ = nullptr;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
