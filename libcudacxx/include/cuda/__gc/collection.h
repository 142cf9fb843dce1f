// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Allocation, and the collection that it leads or waits for when the heap is full.

#pragma once

#include <cuda/__gc/root_slots.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

struct demand
{
  std::size_t bytes     = 0;
  std::size_t alignment = 0; // 0 if nothing is wanted.
  bool has_pointers     = false;
};

// Inside the gate, or while leading a collection. The whole block is zeroed, or old pointers in it would be followed.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline rooted allocate_rooted(state& shared,
                                                                                            demand wanted) noexcept
{
  struct alignas(block_granule) granule
  {
    std::uint64_t low;
    std::uint64_t high;
  };

  const unsigned limit = atomically(shared.root_limit).load(memory_order_relaxed);
  const auto block     = heap_detail::allocate_block(shared.heap, wanted.bytes, wanted.alignment, !wanted.has_pointers);
  if (block.address == nullptr)
  {
    return {};
  }
  const std::size_t zeroed = wanted.has_pointers ? block.bytes : granular(wanted.bytes);
  for (std::size_t index = 0; index < zeroed / block_granule; ++index)
  {
    static_cast<granule*>(block.address)[index] = {};
  }
  return {block.address, claim_slot(shared, limit, block.address)};
}

// One thread leads it. The host changes nothing but the mirror, so if it fails or is late, nothing is freed or lost.
class collection
{
public:
  _CCCL_HOST_DEVICE explicit collection(state& shared) noexcept
      : shared_(&shared)
      , head_(shared.heap.head)
  {}

  // The leader is served before the gate opens, so that null means that there really is no room.
  [[nodiscard]] _CCCL_HOST_DEVICE rooted lead(std::uint64_t epoch, demand wanted) const noexcept
  {
    const std::int64_t began = nanoseconds_now();
    close_gate(*shared_);
    const bool has_swept = mark_and_sweep();

    rooted own;
    std::uint64_t hopeless = has_swept ? UINT64_MAX : 0;
    if (wanted.alignment != 0)
    {
      const std::size_t bytes = padded_size(wanted.bytes, wanted.alignment);
      own                     = allocate_rooted(*shared_, wanted);
      // Collections would come ever more often in a heap that is over half full.
      const bool is_tight = own.object == nullptr || shared_->last.freed_bytes < capacity() / 2;
      if (has_swept && is_tight && grow(own.object == nullptr ? bytes : 0))
      {
        own = own.object == nullptr ? allocate_rooted(*shared_, wanted) : own;
        // That may have been the growth for an earlier, smaller request, whose answer was lost.
        if (own.object == nullptr && grow(bytes))
        {
          own = allocate_rooted(*shared_, wanted);
        }
      }
      else if (shared_->last.freed_bytes < capacity() / 64)
      {
        hopeless = 0; // Or each of the waiting threads might go on to lead one for a few bytes.
      }
      hopeless = own.object == nullptr && bytes < hopeless ? bytes : hopeless;
    }
    atomically(shared_->hopeless_bytes).store(hopeless, memory_order_relaxed);
    note_pause(nanoseconds_now() - began);
    atomically(shared_->epoch).store(epoch + 2, memory_order_release);
    open_gate(*shared_);
    return own;
  }

private:
  [[nodiscard]] _CCCL_HOST_DEVICE std::uint64_t capacity() const noexcept
  {
    return atomically(head_->capacity).load(memory_order_relaxed);
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE bool ask_host(host_request request,
                                                                              host_reply& reply) const noexcept
  {
    request.epoch = atomically(shared_->epoch).load(memory_order_relaxed);
    atomically(shared_->is_asking_host).store(1, memory_order_relaxed);
    const auto answer = shared_->host(request);
    atomically(shared_->is_asking_host).store(0, memory_order_relaxed);
    reply = answer.value;
    shared_->failed_calls += answer ? 0 : 1;
    atomically(shared_->host_failed).store(answer ? 0 : 1, memory_order_relaxed);
    return static_cast<bool>(answer);
  }

  // The roots are copied first. One that is dropped later still counts, and one that was dropped earlier has had its
  // pointer stored wherever it went.
  [[nodiscard]] _CCCL_HOST_DEVICE bool mark_and_sweep() const noexcept
  {
    // A request that timed out may still be writing to the mirror. Once the host has answered another, it is not.
    host_reply reply;
    if (atomically(shared_->host_failed).load(memory_order_relaxed) != 0 && !ask_host({}, reply))
    {
      return false;
    }
    const unsigned end_page   = atomically(head_->end_page).load(memory_order_relaxed);
    const unsigned root_limit = atomically(shared_->root_limit).load(memory_order_relaxed);
    run_tasks(*shared_, task::copy_roots, root_limit * sizeof(void*) / task_bytes);
    run_tasks(*shared_, task::copy_region, end_page / pages_per_slab);
    if (atomically(shared_->has_long_runs).exchange(0, memory_order_relaxed) != 0)
    {
      run_tasks(*shared_, task::copy_rest_of_run, end_page / pages_per_slab);
    }
    if (!ask_host({0, errand::mark, shared_->copy.index, end_page, root_limit}, reply))
    {
      return false;
    }
    run_tasks(*shared_, task::sweep_region, end_page / pages_per_slab);
    shared_->last = reply.counted;
    shared_->total_freed_bytes += reply.counted.freed_bytes;
    return true;
  }

  // The host only maps memory. A memset of its own could need a kernel.
  [[nodiscard]] _CCCL_HOST_DEVICE bool grow(std::size_t lacking) const noexcept
  {
    host_reply reply;
    if (capacity() == head_->max_capacity || !ask_host({0, errand::grow, 0, 0, 0, capacity(), lacking}, reply))
    {
      return false;
    }
    const heap_detail::growth& grown = reply.grown;
    shared_->growing                 = grown;
    shared_->copy                    = reply.larger;
    run_tasks(*shared_, task::zero_slots, (grown.slot_bytes + task_bytes - 1) / task_bytes);
    if (grown.guard_word != heap_detail::none)
    {
      atomically(shared_->heap.taken_pages()[grown.guard_word])
        .store(~heap_detail::bitmap_word{0}, memory_order_relaxed);
    }
    if (grown.extent_index != heap_detail::none)
    {
      head_->extents[grown.extent_index] = grown.added;
    }
    atomically(head_->capacity).store(grown.capacity, memory_order_relaxed);
    atomically(head_->end_page).store(grown.end_page, memory_order_release);
    return true;
  }

  _CCCL_HOST_DEVICE void note_pause(std::int64_t pause) const noexcept
  {
    atomically(shared_->last_pause).store(pause, memory_order_relaxed);
    shared_->total_pause += pause;
    shared_->longest_pause = pause > shared_->longest_pause ? pause : shared_->longest_pause;
  }

  state* shared_;
  heap_detail::header* head_;
};

struct collected
{
  bool has_led = false;
  rooted own;
};

// Leads or helps a collection that stops the world after `seen` was read inside the gate. Taking the lead acquires what
// the last leader wrote.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline collected
collect_after(state& shared, std::uint64_t seen, demand wanted) noexcept
{
  const auto epoch = atomically(shared.epoch);
  if (std::uint64_t expected = seen;
      seen % 2 == 0 && epoch.compare_exchange_strong(expected, seen + 1, memory_order_acquire, memory_order_relaxed))
  {
    return {true, collection{shared}.lead(seen, wanted)};
  }
  help_until(shared, [&] { return epoch.load(memory_order_relaxed) > (seen | 1); });
  static_cast<void>(epoch.load(memory_order_acquire));
  return {};
}

[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline std::uint64_t current_epoch(state& shared) noexcept
{
  std::uint64_t seen = 0;
  inside_gate(shared, [&] { seen = atomically(shared.epoch).load(memory_order_relaxed); });
  return seen;
}

_CCCL_HOST_DEVICE inline void collect(state& shared) noexcept
{
  nap(50'000); // Threads at the gate look that seldom, and a loop of collections must not shut them out.
  static_cast<void>(collect_after(shared, current_epoch(shared), {}));
}

[[nodiscard]] _CCCL_HOST_DEVICE inline bool is_hopeless(state& shared, demand wanted) noexcept
{
  return padded_size(wanted.bytes, wanted.alignment) >= atomically(shared.hopeless_bytes).load(memory_order_relaxed);
}

// For about as long as the last collection took. Threads that retry in a full heap would otherwise keep the gate closed
// to those that are about to drop their objects.
CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void let_others_run(state& shared, std::uint64_t seen) noexcept
{
  constexpr std::int64_t longest = 100'000'000;
  const std::int64_t last        = atomically(shared.last_pause).load(memory_order_relaxed);
  const std::int64_t began       = nanoseconds_now();
  for (std::int64_t now = began; now >= began && now - began < (last < longest ? last : longest)
                                 && atomically(shared.epoch).load(memory_order_relaxed) == (seen & ~std::uint64_t{1});
       now              = nanoseconds_now())
  {
    nap(20'000);
  }
}

// Zeroed and rooted, or null if a collection and growth have not made room.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline rooted allocate(state& shared,
                                                                                     demand wanted) noexcept
{
  if (shared.stress)
  {
    collect(shared);
  }
  for (bool is_last_try = false;;)
  {
    rooted own;
    std::uint64_t seen = 0;
    inside_gate(shared, [&] {
      own  = allocate_rooted(shared, wanted);
      seen = own.object == nullptr ? atomically(shared.epoch).load(memory_order_relaxed) : 0;
    });
    if (own.object != nullptr || is_last_try
        || !heap_detail::could_ever_fit(*shared.heap.head, wanted.bytes, wanted.alignment))
    {
      return own;
    }
    if (is_hopeless(shared, wanted))
    {
      let_others_run(shared, seen);
    }
    if (const collected outcome = collect_after(shared, seen, wanted); outcome.has_led)
    {
      return outcome.own;
    }
    is_last_try = is_hopeless(shared, wanted);
  }
}

[[noreturn]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void
stop_for_lack_of_room(state& shared, std::size_t bytes) noexcept
{
  heap_detail::header& head = *shared.heap.head;
  ::cccl_async::stop(
    "cccl-async: cannot make an object of %llu bytes in a collected heap of %llu bytes, whose maximum is %llu: %s\n",
    printed_size{bytes}, printed_size{atomically(head.capacity).load(memory_order_relaxed)},
    printed_size{head.max_capacity},
    atomically(shared.host_failed).load(memory_order_relaxed) != 0 ? "the host is out of memory, or did not answer"
                                                                   : "a collection has not made room");
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
