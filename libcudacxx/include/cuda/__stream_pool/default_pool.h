// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The process's pool for each device, and allocation from the one that a stream belongs to.

#pragma once

#include <cuda/__stream_pool/pool.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

inline constexpr int max_devices = 256;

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

  // `make` may fail by returning null, and is then tried again by the next call.
  template <class Make>
  [[nodiscard]] T* find_or_make(int device, Make make)
  {
    if (T* const found = find(device))
    {
      return found;
    }
    const std::scoped_lock lock{making_};
    if (find(device) == nullptr)
    {
      objects_[static_cast<std::size_t>(device)].store(make(), std::memory_order_release);
    }
    return find(device);
  }

private:
  std::array<std::atomic<T*>, max_devices> objects_{}; // Release and acquire publish the finished object.
  spin_lock making_; // Keeps two threads from making one device's object.
};

CCCL_ASYNC_DETAIL_PROCESS_WIDE inline per_device<pool> default_pools;

// Marks a thread as inside code of the user's, which may call the pool again.
class inside_scope
{
public:
  explicit inside_scope(bool& inside) noexcept
      : inside_(inside)
      , outer_(std::exchange(inside, true))
  {}

  ~inside_scope()
  {
    inside_ = outer_;
  }

  inside_scope(const inside_scope&)            = delete;
  inside_scope& operator=(const inside_scope&) = delete;

private:
  bool& inside_;
  bool outer_;
};

// Takes the calls of devices that the user has given another resource. Its code is compiled only where that is done.
struct resource_router
{
  // The first two return false to leave the call to the default pool.
  bool (*allocate)(const stream_state& stream, const request& asked, outcome& result);
  bool (*deallocate)(const stream_state& stream, void* address) noexcept;
  bool (*serves)(int device) noexcept;
};

// Null unless a resource is set, or memory from one is out. Release and acquire publish the router's state.
CCCL_ASYNC_DETAIL_PROCESS_WIDE inline std::atomic<const resource_router*> active_router{nullptr};

// Null on failure, with the reason in `status`.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline pool* default_pool(int device, cudaError_t& status) noexcept
{
  status = device >= 0 && device < max_devices ? cudaSuccess : cudaErrorInvalidDevice;
  if (status != cudaSuccess)
  {
    return nullptr;
  }
  return default_pools.find_or_make(device, [&] { return pool::create(device, status); });
}

// Spares a warm call the search for its stream's device. Stream ids are unique across devices, so a hit in this pool
// proves that it is the right one.
[[nodiscard]] inline pool*& last_default_pool() noexcept
{
  static thread_local pool* last = nullptr;
  return last;
}

// Null on failure, with the reason in `location`.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline pool* default_pool_of(const stream_state& stream,
                                                                       stream_location& location) noexcept
{
  location = locate_stream(stream);
  return location.status == cudaSuccess ? default_pool(location.device, location.status) : nullptr;
}

// Null if the address is no default pool's.
[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline pool* default_pool_with(const void* address,
                                                                         const stream_state& stream) noexcept
{
  // The stream's device comes first: after a reset, another's pool may have a stale record of the same address.
  const int nearest = locate_stream(stream).device;
  for (int turn = 0; turn < max_devices; ++turn)
  {
    pool* const candidate = default_pools.find((turn + (nearest > 0 ? nearest : 0)) % max_devices);
    if (candidate != nullptr && candidate->record_of(address) != nullptr)
    {
      return candidate;
    }
  }
  return nullptr;
}

// Stock Thrust frees whatever the driver allocated, so programs may rely on that.
CCCL_ASYNC_DETAIL_SLOW_PATH inline void free_foreign(void* address, const stream_state& stream) noexcept
{
  const relaxed_capture_scope relaxed;
  if (stream.status == cudaSuccess && runtime::free_async(address, stream.handle) != cudaSuccess && !stream.capturing)
  {
    runtime::free_sync(address);
  }
}

// Whether the user has given the stream's device a resource in the default pool's place.
[[nodiscard]] inline bool has_other_resource(const stream_state& stream) noexcept
{
  const resource_router* const router = active_router.load(std::memory_order_acquire);
  const int device                    = router != nullptr ? locate_stream(stream).device : -1;
  return device >= 0 && device < max_devices && router->serves(device);
}

// On success, `owner` is the pool. Throws only what a handler of the user's throws.
[[nodiscard]] inline outcome allocate_from_default_pool(const stream_state& stream, const request& asked, pool*& owner)
{
  for (owner = last_default_pool();;)
  {
    if (void* const reused = owner != nullptr ? owner->try_reuse(stream, asked) : nullptr)
    {
      return {reused};
    }
    stream_location location;
    owner = default_pool_of(stream, location);
    if (owner == nullptr)
    {
      return {nullptr, refusal::cuda_error, location.status};
    }
    if (std::exchange(last_default_pool(), owner) == owner)
    {
      return owner->allocate_cold(asked, &stream, location);
    }
  }
}

// Throws only what a resource or a handler of the user's throws.
[[nodiscard]] inline outcome allocate_by_default(const stream_state& stream, const request& asked)
{
  const resource_router* const router = active_router.load(std::memory_order_acquire);
  if (outcome routed; router != nullptr && router->allocate(stream, asked, routed))
  {
    return routed;
  }
  pool* owner = nullptr;
  return allocate_from_default_pool(stream, asked, owner);
}

// A free to a user's resource, or a warm one to the pool that this thread used last. If false, nothing has happened.
[[nodiscard]] inline bool try_return_by_default(const stream_state& stream, void* address) noexcept
{
  const resource_router* const router = active_router.load(std::memory_order_acquire);
  pool* const guess                   = last_default_pool();
  return address == nullptr || (router != nullptr && router->deallocate(stream, address))
         || (guess != nullptr && guess->try_return(stream, address));
}

CCCL_ASYNC_DETAIL_SLOW_PATH inline void return_to(pool& owner, const stream_state& stream, void* address) noexcept
{
  if (std::exchange(last_default_pool(), &owner) == &owner || !owner.try_return(stream, address))
  {
    owner.deallocate_cold(address, &stream);
  }
}

inline void deallocate_by_default(const stream_state& stream, void* address) noexcept
{
  if (!try_return_by_default(stream, address))
  {
    pool* const owner = default_pool_with(address, stream);
    owner != nullptr ? return_to(*owner, stream, address) : free_foreign(address, stream);
  }
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
