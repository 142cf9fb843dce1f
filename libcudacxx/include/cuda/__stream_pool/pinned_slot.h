// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Small pieces of pinned host memory, pooled, for kernels to write their results to.

#pragma once

#include <cuda/__cccl_async/runtime.h>
#include <cuda/__stream_pool/request.h>

#include <atomic>
#include <cstddef>
#include <new>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Has one user at a time, from before a launch until after the wait for it. So a context has only as many as it has had
// calls at once. They are never freed, which would wait for the device: their memory goes with their context.
class alignas(64) pinned_slot
{
public:
  static constexpr std::size_t capacity = 256; // And its alignment.

  // Null if the stream's context cannot map host memory, or has failed.
  [[nodiscard]] static pinned_slot* take(cudaStream_t stream) noexcept
  {
    runtime::context context = nullptr;
    unsigned long long id    = 0;
    if (runtime::stream_context(stream, context) != cudaSuccess || runtime::context_id(context, id) != cudaSuccess)
    {
      return nullptr;
    }
    // Threads keep to slots of their own, so that they share no cache line.
    static thread_local pinned_slot* last = nullptr;
    if (last == nullptr || !last->try_take(id))
    {
      last = find_or_make(context, id);
    }
    return last;
  }

  // No work may write to it any more.
  void give_back() noexcept
  {
    taken_.store(false, std::memory_order_release);
  }

  // For when work on the stream may still write to it. If the wait fails, nobody gets it again.
  CCCL_ASYNC_DETAIL_SLOW_PATH void give_back_after(cudaStream_t stream) noexcept
  {
    const relaxed_capture_scope relaxed;
    if (runtime::wait_for_stream(stream) == cudaSuccess)
    {
      give_back();
    }
  }

  [[nodiscard]] void* on_host() const noexcept
  {
    return on_host_;
  }

  [[nodiscard]] void* on_device() const noexcept
  {
    return on_device_;
  }

private:
  explicit pinned_slot(unsigned long long context_id) noexcept
      : context_id_(context_id)
  {}

  // The list only grows. Release and acquire publish each slot's constant members.
  CCCL_ASYNC_DETAIL_PROCESS_WIDE static std::atomic<pinned_slot*>& newest() noexcept
  {
    static std::atomic<pinned_slot*> head{nullptr};
    return head;
  }

  [[nodiscard]] bool try_take(unsigned long long context_id) noexcept
  {
    return context_id == context_id_ && !taken_.exchange(true, std::memory_order_acquire);
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH static pinned_slot* find_or_make(runtime::context context,
                                                                             unsigned long long id) noexcept
  {
    bool was_refused = false;
    for (pinned_slot* slot = newest().load(std::memory_order_acquire); slot != nullptr; slot = slot->older_)
    {
      if (slot->try_take(id))
      {
        return slot;
      }
      was_refused = was_refused || (slot->context_id_ == id && slot->on_host_ == nullptr);
    }
    pinned_slot* const made = was_refused ? nullptr : make(context, id);
    return made != nullptr && made->on_host_ != nullptr ? made : nullptr;
  }

  // A slot that gets no memory stays taken, as a note not to ask its context again.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH static pinned_slot* make(runtime::context context,
                                                                     unsigned long long id) noexcept
  {
    const relaxed_capture_scope relaxed;
    const context_scope scope{context};
    auto* const made = scope.status() == cudaSuccess ? new (std::nothrow) pinned_slot{id} : nullptr;
    if (made != nullptr)
    {
      runtime::mark_range("pinned memory for results");
      if (runtime::allocate_mapped(made->on_host_, made->on_device_, 2 * capacity) == cudaSuccess)
      {
        made->on_host_   = aligned_up(made->on_host_, capacity);
        made->on_device_ = aligned_up(made->on_device_, capacity); // A mapping keeps the offset in the page.
      }
      runtime::mark_range(nullptr);
      while (!newest().compare_exchange_weak(made->older_, made, std::memory_order_release, std::memory_order_relaxed))
      {
      }
    }
    return made;
  }

  // Release and acquire: one user's read of the result comes before the next user's launch.
  std::atomic<bool> taken_{true};
  unsigned long long context_id_; // Ids are never reused, and a reset changes them.
  void* on_host_      = nullptr;
  void* on_device_    = nullptr;
  pinned_slot* older_ = nullptr;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
