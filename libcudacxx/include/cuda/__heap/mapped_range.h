// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Addresses that are reserved once, and get memory from the front as they are needed.

#pragma once

#include <cuda/__cccl_async/mapping_calls.h>
#include <cuda/__kernel_memory/bits.h>

#include <vector>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

class mapped_range
{
public:
  // Has no start if the device cannot map, or the addresses cannot be had.
  mapped_range(int device, std::size_t bytes) noexcept
      : device_(device)
  {
    const relaxed_capture_scope relaxed;
    void* start = nullptr;
    if (runtime::mapping_granule(device, granule_) == cudaSuccess
        && runtime::reserve_addresses(start, rounded_up(bytes, granule_)) == cudaSuccess)
    {
      start_    = static_cast<char*>(start);
      reserved_ = rounded_up(bytes, granule_);
    }
  }

  // No work may be using it. The memory is the device's, not a context's, so it is ours to free after a reset too.
  ~mapped_range()
  {
    const relaxed_capture_scope relaxed;
    keep_first(0);
    if (start_ != nullptr)
    {
      runtime::release_addresses(start_, reserved_);
    }
  }

  mapped_range(const mapped_range&)            = delete;
  mapped_range& operator=(const mapped_range&) = delete;

  [[nodiscard]] char* start() const noexcept
  {
    return start_;
  }

  // No change on failure.
  [[nodiscard]] cudaError_t map_first(std::size_t bytes)
  {
    const std::size_t begin = piece_ends_.empty() ? 0 : piece_ends_.back();
    if (bytes <= begin)
    {
      return cudaSuccess;
    }
    const relaxed_capture_scope relaxed;
    piece_ends_.push_back(rounded_up(bytes, granule_));
    const cudaError_t status = runtime::map_memory(start_ + begin, piece_ends_.back() - begin, device_);
    if (status != cudaSuccess)
    {
      piece_ends_.pop_back();
    }
    return status;
  }

  // Unmaps what was mapped for more than `bytes`.
  void keep_first(std::size_t bytes) noexcept
  {
    const relaxed_capture_scope relaxed;
    while (!piece_ends_.empty() && piece_ends_.back() > rounded_up(bytes, granule_))
    {
      const std::size_t end = piece_ends_.back();
      piece_ends_.pop_back();
      const std::size_t begin = piece_ends_.empty() ? 0 : piece_ends_.back();
      runtime::unmap_memory(start_ + begin, end - begin);
    }
  }

private:
  int device_;
  char* start_          = nullptr;
  std::size_t reserved_ = 0;
  std::size_t granule_  = 0;
  std::vector<std::size_t> piece_ends_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
