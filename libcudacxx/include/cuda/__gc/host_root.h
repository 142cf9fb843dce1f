// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Keeps an object alive from one launch to the next.

#pragma once

#include <cuda/__gc/heap.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc
{

// Owns one member, null at first, that kernels load and assign through `get()`. It shares in owning the heap.
template <class T>
class host_root
{
public:
  explicit host_root(const heap& owner)
      : heap_(owner.owned_)
      , slot_(heap_->held_by_host().take(heap_->home()))
  {
    // So it passes for a member inside that heap.
    with_host(slot_.on_host[1]).store(heap_->on_device(), memory_order_relaxed);
  }

  host_root(host_root&& other) noexcept = default;

  host_root& operator=(host_root other) noexcept
  {
    std::swap(heap_, other.heap_);
    std::swap(slot_, other.slot_);
    return *this;
  }

  // Waits for the device, whose kernels may still be using the member.
  ~host_root()
  {
    if (heap_ && heap_->home().wait())
    {
      heap_->held_by_host().give_back(slot_);
    }
  }

  // For kernels. It is in host memory, so a thread should load it into a root once.
  [[nodiscard]] member<T>* get() const noexcept
  {
    if (heap_)
    {
      heap_->home().note_current_context();
    }
    return reinterpret_cast<member<T>*>(slot_.on_device);
  }

  // The object's device address, for cudaMemcpy, once the kernel that assigned it has ended.
  [[nodiscard]] T* address() const noexcept
  {
    return static_cast<T*>(with_host(*slot_.on_host).load(memory_order_acquire));
  }

  // Makes the member null at once, not in stream order.
  void reset() const noexcept
  {
    with_host(*slot_.on_host).store(nullptr, memory_order_release);
  }

private:
  std::shared_ptr<gc_detail::host_side> heap_;
  gc_detail::host_slots::slot slot_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc

namespace cuda::gc
{
using ::cccl_async::gc::host_root;
} // namespace cuda::gc
