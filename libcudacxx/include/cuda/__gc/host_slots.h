// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The members that host roots lend to kernels. They are in pinned memory, where collections read them.

#pragma once

#include <cuda/__gc/pointers.h>
#include <cuda/__kernel_memory/mapped_buffer.h>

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

  explicit host_slots(const device_home& home)
  {
    pages_.push_back(new_page(home));
    first_ = pages_.front()->on_device<host_root_page>();
  }

  // As kernels see it.
  [[nodiscard]] host_root_page* first_page() const noexcept
  {
    return first_;
  }

  [[nodiscard]] slot take(const device_home& home)
  {
    const std::scoped_lock lock{mutex_};
    if (!free_.empty())
    {
      const slot reused = free_.back();
      free_.pop_back();
      return reused;
    }
    free_.reserve((pages_.size() + 1) * page_words / words);
    if (auto* const full = pages_.back()->on_host<host_root_page>(); full->words == page_words)
    {
      pages_.push_back(new_page(home));
      with_host(full->next).store(pages_.back()->on_device<host_root_page>(), memory_order_release);
    }
    const mapped_buffer& page = *pages_.back();
    const std::size_t used    = page.on_host<host_root_page>()->words;
    with_host(page.on_host<host_root_page>()->words).store(used + words, memory_order_release);
    return {page.on_host<void*>() + used, page.on_device<void*>() + used};
  }

  // No kernel may be using it.
  void give_back(slot freed) noexcept
  {
    const std::scoped_lock lock{mutex_};
    with_host(*freed.on_host).store(nullptr, memory_order_relaxed);
    free_.push_back(freed);
  }

private:
  static constexpr std::size_t page_words = 8192;

  [[nodiscard]] static std::unique_ptr<mapped_buffer> new_page(const device_home& home)
  {
    auto page = std::make_unique<mapped_buffer>(home, page_words * sizeof(void*), "make a host root");
    page->on_host<host_root_page>()->words = sizeof(host_root_page) / sizeof(void*);
    return page;
  }

  host_root_page* first_;
  std::mutex mutex_; // Guards the rest.
  std::vector<std::unique_ptr<mapped_buffer>> pages_;
  std::vector<slot> free_; // Has room for all.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
