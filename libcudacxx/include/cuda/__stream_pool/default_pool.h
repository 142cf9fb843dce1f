// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The process's pool for each device, and allocation from the one that a stream belongs to.

#pragma once

#include <cuda/__stream_pool/per_device.h>
#include <cuda/__stream_pool/pool.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

CCCL_ASYNC_DETAIL_PROCESS_WIDE inline per_device<pool> default_pools;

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

[[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH inline outcome allocate_on_device_of(const stream_state& stream,
                                                                               const request& asked) noexcept
{
  const stream_location location = locate_stream(stream);
  cudaError_t status             = location.status;
  pool* const owner              = status == cudaSuccess ? default_pool(location.device, status) : nullptr;
  if (owner == nullptr)
  {
    return {nullptr, refusal::cuda_error, status};
  }
  const bool searched = last_default_pool() == owner;
  last_default_pool() = owner;
  void* const reused  = searched ? nullptr : owner->try_reuse(stream, asked);
  return reused != nullptr ? outcome{reused} : owner->allocate_new(stream, location, asked);
}

CCCL_ASYNC_DETAIL_SLOW_PATH inline void deallocate_to_any_default_pool(const stream_state& stream,
                                                                       void* address) noexcept
{
  // The stream's device comes first: after a reset, another's pool may have a stale record of the same address.
  const int nearest = locate_stream(stream).device;
  for (int turn = 0; turn < max_devices; ++turn)
  {
    pool* const candidate = default_pools.find((turn + (nearest > 0 ? nearest : 0)) % max_devices);
    if (candidate != nullptr && candidate->deallocate(stream, address))
    {
      return;
    }
  }
  // Not ours. Stock Thrust frees whatever the driver allocated, so programs may rely on that.
  const relaxed_capture_scope relaxed;
  if (stream.status == cudaSuccess && runtime::free_async(address, stream.handle) != cudaSuccess && !stream.capturing)
  {
    runtime::free_sync(address);
  }
}

// Throws only what a resource of the user's throws.
[[nodiscard]] inline outcome allocate_by_default(const stream_state& stream, const request& asked)
{
  const resource_router* const router = active_router.load(std::memory_order_acquire);
  if (outcome routed; router != nullptr && router->allocate(stream, asked, routed))
  {
    return routed;
  }
  pool* const guess  = last_default_pool();
  void* const reused = guess != nullptr ? guess->try_reuse(stream, asked) : nullptr;
  return reused != nullptr ? outcome{reused} : allocate_on_device_of(stream, asked);
}

inline void deallocate_by_default(const stream_state& stream, void* address) noexcept
{
  const resource_router* const router = active_router.load(std::memory_order_acquire);
  if (address == nullptr || (router != nullptr && router->deallocate(stream, address)))
  {
    return;
  }
  pool* const guess = last_default_pool();
  if (guess == nullptr || !guess->try_return(stream, address))
  {
    deallocate_to_any_default_pool(stream, address);
  }
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
