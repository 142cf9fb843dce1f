// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Storage for a graph without allocation nodes, whose size need not be known before its capture.

#pragma once

#include <cuda/__workspace/workspace.h>

#include <algorithm>
#include <deque>
#include <mutex>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// A workspace for each block. A request gets the first that is free and large enough, or else a new one. Thread-safe.
class growing_workspace : public resource_interface<growing_workspace>
{
private:
  friend resource_interface;

  struct part
  {
    part(std::size_t bytes, int device)
        : storage(bytes, device)
    {}

    workspace storage;
    void* taken = nullptr;
  };

  [[nodiscard]] void* obtain(const request& asked, const stream_state* stream) const
  {
    const stream_location location = locate_stream(stream != nullptr ? *stream : inspect_stream(nullptr));
    if (asked.flaw() != refusal::none || location.status != cudaSuccess)
    {
      throw bad_alloc{describe_failure(asked, "workspace", {nullptr, asked.flaw(), location.status})};
    }
    const std::size_t bytes = padded_for(asked.bytes(), asked.alignment);
    const std::scoped_lock lock{mutex_};
    const auto found = std::find_if(parts_.begin(), parts_.end(), [&](const part& each) {
      return each.storage.used_bytes() == 0 && each.storage.capacity() >= bytes;
    });
    part& chosen     = found != parts_.end() ? *found : parts_.emplace_back(bytes, location.device);
    chosen.taken     = stream != nullptr ? chosen.storage.allocate(stream->handle, asked.bytes(), asked.alignment)
                                         : chosen.storage.allocate_sync(asked.bytes(), asked.alignment);
    return chosen.taken;
  }

  void give_back(void* address, const stream_state* stream) const noexcept
  {
    const std::scoped_lock lock{mutex_};
    for (const part& each : parts_)
    {
      if (each.taken == address)
      {
        stream != nullptr ? each.storage.deallocate(stream->handle, address, 0)
                          : each.storage.deallocate_sync(address, 0);
      }
    }
  }

  mutable std::mutex mutex_; // Guards the parts.
  mutable std::deque<part> parts_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
