// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The table of roots, and the gated steps that move pointers between roots and members.

#pragma once

#include <cuda/__gc/gate.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

// An address, and the slot that keeps its object alive. Both are null, or neither is.
struct rooted
{
  void* object = nullptr;
  void** slot  = nullptr;
};

// Needs no gate: a collection that still sees the pointer only keeps the object a little longer. Releases the thread's
// use of the object, to the collection that frees it.
_CCCL_HOST_DEVICE inline void free_slot(void** slot) noexcept
{
  atomically(*slot).store(nullptr, memory_order_release);
}

// Inside the gate. Tries slots at random, and a warp's lanes try neighbours. Acquires, to pass the last release on.
[[nodiscard]] _CCCL_HOST_DEVICE inline void** claim_slot(state& shared, unsigned limit, void* object) noexcept
{
  auto random = scatter::for_warp();
  for (unsigned misses = 1;; ++misses)
  {
    void** const slot = shared.roots() + (random.below(limit) ^ lane_number());
    if (void* expected = nullptr;
        atomically(*slot).compare_exchange_strong(expected, object, memory_order_acquire, memory_order_relaxed))
    {
      return slot;
    }
    if (misses % 12 == 0 && limit < shared.root_capacity)
    {
      const unsigned known = atomically(shared.root_limit).fetch_max(2 * limit, memory_order_relaxed);
      limit                = known > limit ? known : 2 * limit;
    }
    else if (misses > 4096)
    {
      ::cccl_async::stop("cccl-async: a collected heap has run out of its %u roots: raise options::max_roots\n", limit);
    }
  }
}

// Roots what `member` points to, or `object` if there is no member. Uses `slot` if there is one, and frees it for null.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline rooted
publish_root(state& shared, void** slot, void** member, void* object) noexcept
{
  const unsigned limit = atomically(shared.root_limit).load(memory_order_relaxed);
  inside_gate(shared, [&] {
    object = member != nullptr ? with_host(*member).load(memory_order_acquire) : object;
    if (slot != nullptr)
    {
      object != nullptr ? atomically(*slot).store(object, memory_order_relaxed) : free_slot(slot);
    }
    else if (object != nullptr)
    {
      slot = claim_slot(shared, limit, object);
    }
  });
  return {object, object != nullptr ? slot : nullptr};
}

[[noreturn]] _CCCL_HOST_DEVICE inline void stop_for_stray_member(const void* member) noexcept
{
  ::cccl_async::stop("cccl-async: the member or array at %p is not in an object of the heap that it points into\n",
                     member);
}

// Stores what `from` points to, or `object` if there is no `from`. With the loads, it hands the object to other
// threads. A member that `is_new` has yet to be found inside the heap: anywhere else it would keep nothing alive.
CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void store_member(state& shared, void** to, void** from,
                                                                         void* object, bool is_new) noexcept
{
  inside_gate(shared, [&] {
    if (is_new && heap_detail::page_view::around(shared.heap, static_cast<void*>(to)).number == heap_detail::none)
    {
      stop_for_stray_member(static_cast<void*>(to));
    }
    object = from != nullptr ? with_host(*from).load(memory_order_acquire) : object;
    ::cuda::atomic_ref<void*, ::cuda::thread_scope_device>{*to}.store(object, memory_order_release);
  });
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
