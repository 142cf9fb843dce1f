// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The pinned memory that a heap is copied to, which must grow while a kernel waits.

#pragma once

#include <cuda/__gc/state.h>
#include <cuda/__heap/mapped_range.h>
#include <cuda/__kernel_memory/mapped_buffer.h>

#include <memory>
#include <vector>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

// It maps where it can. Registering waits for another thread's cudaMemcpy, cudaFree or blocking launch, and those wait
// for the kernel. Registered buffers that are outgrown are kept, since unregistering waits for the device.
class mirror_memory
{
public:
  mirror_memory(const device_home& home, const heap_detail::layout& heap, unsigned first_pages, bool grows)
      : home_(home)
      , heap_(heap)
  {
    if (grows)
    {
      range_ = std::make_unique<heap_detail::mapped_range>(home.device, mirror::bytes_for(heap, heap.page_limit),
                                                           heap_detail::memory_side::host);
      // Only a try shows whether the driver can map the host's memory, so it maps something even for an empty heap.
      const std::size_t first_bytes = (std::max) (mirror::bytes_for(heap, first_pages), std::size_t{1});
      if (range_->start() == nullptr || range_->map_first(first_bytes) != cudaSuccess)
      {
        range_.reset();
      }
    }
  }

  // As kernels see it. Calls `keep_alive()` now and then, since pinning takes about a second for each few GiB.
  template <class Heartbeat>
  [[nodiscard]] mirror with_room_for(unsigned pages, Heartbeat keep_alive)
  {
    if (all_.empty() || all_.back().pages < pages)
    {
      all_.reserve(all_.size() + 1);
      const std::size_t bytes = mirror::bytes_for(heap_, pages);
      if (range_)
      {
        map_first(bytes, keep_alive);
        all_.push_back({range_->start(), range_->start(), pages, nullptr});
      }
      else
      {
        all_.push_back(registered(bytes, pages));
      }
    }
    return {all_.back().on_device, all_.back().pages, static_cast<unsigned>(all_.size() - 1)};
  }

  [[nodiscard]] mirror on_host(unsigned index) const
  {
    return {all_.at(index).on_host, all_.at(index).pages, index};
  }

private:
  static constexpr const char* pinning = "pin memory for a collected heap";

  struct entry
  {
    char* on_host;
    char* on_device;
    unsigned pages;
    std::unique_ptr<mapped_buffer> buffer; // Null if it is in the range.
  };

  template <class Heartbeat>
  void map_first(std::size_t bytes, Heartbeat keep_alive)
  {
    constexpr std::size_t step = std::size_t{1} << 28;
    for (std::size_t end = 0; end < bytes; keep_alive())
    {
      end = (std::min) (end + step, bytes);
      require_success<bad_alloc>(range_->map_first(end), pinning);
    }
  }

  [[nodiscard]] entry registered(std::size_t bytes, unsigned pages) const
  {
    auto buffer = std::make_unique<mapped_buffer>(home_, bytes, pinning);
    return {buffer->on_host<char>(), buffer->on_device<char>(), pages, std::move(buffer)};
  }

  device_home home_;
  heap_detail::layout heap_;
  std::unique_ptr<heap_detail::mapped_range> range_; // Null if buffers are registered instead.
  std::vector<entry> all_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
