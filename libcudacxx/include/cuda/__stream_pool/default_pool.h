// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The process's pool for each device, and allocation from the one that a stream belongs to.

#pragma once

#include <cuda/__stream_pool/per_device.h>
#include <cuda/__stream_pool/pool.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

CCCL_ASYNC_DETAIL_PROCESS_WIDE inline per_device<pool> default_pools;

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
  for (int device = 0; device < max_devices; ++device)
  {
    pool* const candidate = default_pools.find(device);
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

[[nodiscard]] inline outcome allocate_from_default_pool(const stream_state& stream, const request& asked) noexcept
{
  pool* const guess  = last_default_pool();
  void* const reused = guess != nullptr ? guess->try_reuse(stream, asked) : nullptr;
  return reused != nullptr ? outcome{reused} : allocate_on_device_of(stream, asked);
}

inline void deallocate_to_default_pool(const stream_state& stream, void* address) noexcept
{
  pool* const guess = last_default_pool();
  if (address != nullptr && (guess == nullptr || !guess->deallocate(stream, address)))
  {
    deallocate_to_any_default_pool(stream, address);
  }
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
