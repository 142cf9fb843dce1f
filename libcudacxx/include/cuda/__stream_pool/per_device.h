// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A table of one lazily made object per device.

#pragma once

#include <cuda/__cccl_async/config.h>

#include <array>
#include <atomic>
#include <mutex>
#include <new>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

inline constexpr int max_devices = 256;

// Keeps two threads from making one device's object. Not a member of the template, which would take the visibility
// of its argument. In raw storage, since not every std::mutex is trivially destructible.
CCCL_ASYNC_DETAIL_PROCESS_WIDE inline std::mutex& creation_mutex() noexcept
{
  alignas(std::mutex) static std::array<unsigned char, sizeof(std::mutex)> storage;
  static auto* const mutex = new (storage.data()) std::mutex;
  return *mutex;
}

// Constant-initialised and trivially destructible, and its objects are never destroyed: so it works in static
// constructors and destructors, and makes no CUDA call at exit.
template <class T>
class per_device
{
public:
  // Null if the device has no object yet.
  [[nodiscard]] T* find(int device) const noexcept
  {
    return objects_[static_cast<std::size_t>(device)].load(std::memory_order_acquire);
  }

  // `make` may fail by returning null, and is then tried again by the next call. It must not call find_or_make.
  template <class Make>
  [[nodiscard]] T* find_or_make(int device, Make make)
  {
    if (T* const found = find(device))
    {
      return found;
    }
    const std::scoped_lock lock{creation_mutex()};
    if (find(device) == nullptr)
    {
      objects_[static_cast<std::size_t>(device)].store(make(), std::memory_order_release);
    }
    return find(device);
  }

private:
  std::array<std::atomic<T*>, max_devices> objects_{}; // Release and acquire publish the finished object.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
