// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Host memory that kernels can read and write.

#pragma once

#include <cuda/__kernel_memory/bits.h>
#include <cuda/__kernel_memory/host_access.h>

#include <cstring>

#ifdef __linux__
#  include <sys/mman.h>
#endif

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Zeroed. The memory is ours and only registered, so a thread that polls it survives cudaDeviceReset and the runtime's
// exit. No kernel may be using it when it is destroyed.
class mapped_buffer
{
public:
  mapped_buffer(const device_home& home, std::size_t bytes, const char* action)
      : home_(home)
      , on_host_(allocated(bytes))
  {
    const relaxed_capture_scope relaxed;
    const context_scope scope{home.stamp.context};
    require_success<bad_alloc>(scope.status(), action);
    require_success<bad_alloc>(runtime::register_mapped(on_host_.get(), on_device_, bytes), action);
  }

  ~mapped_buffer()
  {
    const relaxed_capture_scope relaxed;
    if (!home_.was_reset())
    {
      const context_scope scope{home_.stamp.context};
      if (scope.status() != cudaSuccess || runtime::unregister_mapped(on_host_.get()) != cudaSuccess)
      {
        on_host_.get_deleter().is_pinned = true;
      }
    }
  }

  mapped_buffer(const mapped_buffer&)            = delete;
  mapped_buffer& operator=(const mapped_buffer&) = delete;

  template <class T>
  [[nodiscard]] T* on_host() const noexcept
  {
    return static_cast<T*>(on_host_.get());
  }

  template <class T>
  [[nodiscard]] T* on_device() const noexcept
  {
    return static_cast<T*>(on_device_);
  }

private:
  struct release
  {
    void operator()(void* memory) const noexcept
    {
      if (!is_pinned)
      {
        ::operator delete(memory, alignment);
      }
    }

    std::align_val_t alignment;
    bool is_pinned; // Then it is kept: the driver would refuse to register its next owner.
  };

  // Whole pages, and huge ones if it is large, since the collector reads it at random.
  static std::unique_ptr<void, release> allocated(std::size_t& bytes)
  {
    const std::size_t page = bytes < std::size_t{1} << 21 ? std::size_t{1} << 16 : std::size_t{1} << 21;
    bytes                  = rounded_up(bytes + (bytes == 0 ? 1 : 0), page);
    std::unique_ptr<void, release> memory{::operator new(bytes, std::align_val_t{page}),
                                          {std::align_val_t{page}, false}};
#ifdef MADV_HUGEPAGE
    madvise(memory.get(), bytes, MADV_HUGEPAGE);
#endif
    std::memset(memory.get(), 0, bytes);
    return memory;
  }

  device_home home_;
  std::unique_ptr<void, release> on_host_;
  void* on_device_ = nullptr;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
