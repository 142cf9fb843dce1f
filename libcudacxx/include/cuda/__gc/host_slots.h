// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The members that host roots lend to kernels. They are in pinned memory, so the collector reads them where they are.

#pragma once

#include <cuda/__gc/pointers.h>
#include <cuda/__kernel_memory/mapped_buffer.h>

#include <algorithm>
#include <mutex>
#include <vector>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

// Thread-safe.
class host_slots
{
public:
  // A member, as two words: the object and its heap.
  struct slot
  {
    void** on_host;
    void** on_device;
  };

  static constexpr std::size_t words = sizeof(gc::member<char>) / sizeof(void*);

  [[nodiscard]] slot take(const device_home& home)
  {
    constexpr std::size_t count = 4096;
    std::unique_lock lock{mutex_};
    if (free_.empty())
    {
      lock.unlock(); // The driver may be waiting for a kernel, which may be waiting for `pointers`.
      auto made = std::make_unique<mapped_buffer>(home, count * words * sizeof(void*), "make a host root");
      lock.lock();
      free_.reserve((buffers_.size() + 1) * count);
      const mapped_buffer& added = *buffers_.emplace_back(std::move(made));
      for (std::size_t index = count; index-- != 0;)
      {
        free_.push_back({added.on_host<void*>() + index * words, added.on_device<void*>() + index * words});
      }
    }
    taken_.push_back(free_.back());
    free_.pop_back();
    return taken_.back();
  }

  // No kernel may be using it.
  void give_back(slot freed) noexcept
  {
    const std::scoped_lock lock{mutex_};
    with_host(*freed.on_host).store(nullptr, memory_order_relaxed);
    *std::find_if(taken_.rbegin(), taken_.rend(), [&](const slot& each) { return each.on_host == freed.on_host; }) =
      taken_.back();
    taken_.pop_back();
    free_.push_back(freed);
  }

  // While the gate is closed.
  [[nodiscard]] std::vector<void*> pointers() const
  {
    const std::scoped_lock lock{mutex_};
    std::vector<void*> all(taken_.size());
    std::transform(taken_.begin(), taken_.end(), all.begin(),
                   [](const slot& each) { return with_host(*each.on_host).load(memory_order_acquire); });
    return all;
  }

private:
  mutable std::mutex mutex_; // Guards the rest.
  std::vector<std::unique_ptr<mapped_buffer>> buffers_;
  std::vector<slot> free_;
  std::vector<slot> taken_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
