// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a collected heap keeps in device memory, and what it and the host say to each other.

#pragma once

#include <cuda/__heap/blocks.h>
#include <cuda/__host_function/host_function_ref.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

using heap_detail::pages_per_slab;
using heap_detail::slot_word;

// Pinned host memory with room for a heap's pages. Kernels copy the heap there, and the host leaves its verdict there.
// A region is 16 pages, which may be a slab.
struct mirror
{
  static constexpr unsigned is_unused = 0;
  static constexpr unsigned has_runs  = 1; // Neither is the word of a slab.

  char* bytes    = nullptr;
  unsigned pages = 0;
  unsigned index = 0; // Among the host's mirrors.

  [[nodiscard]] _CCCL_HOST_DEVICE char* page(const heap_detail::layout& heap, unsigned number) const noexcept
  {
    return bytes + (std::size_t{number} << heap.page_shift);
  }

  // Of blocks in use on the way out, and of dead ones on the way back.
  [[nodiscard]] _CCCL_HOST_DEVICE slot_word* slot_words(const heap_detail::layout& heap, unsigned number) const noexcept
  {
    return reinterpret_cast<slot_word*>(page(heap, pages))
           + (std::size_t{number} << heap.page_shift) / heap_detail::bytes_per_slot_word;
  }

  // Each region's slab word on the way out, and its count of dead blocks on the way back.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned* regions(const heap_detail::layout& heap) const noexcept
  {
    return slot_words(heap, pages);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE static std::size_t bytes_for(const heap_detail::layout& heap, unsigned pages) noexcept
  {
    const std::size_t blocks = std::size_t{pages} << heap.page_shift;
    return blocks + blocks / heap_detail::bytes_per_slot_word * sizeof(slot_word)
           + pages / pages_per_slab * sizeof(unsigned);
  }
};

struct census
{
  std::uint64_t live_objects  = 0;
  std::uint64_t live_bytes    = 0;
  std::uint64_t freed_objects = 0;
  std::uint64_t freed_bytes   = 0;
};

enum class errand : unsigned char
{
  none,
  mark,
  grow
};

struct host_request
{
  std::uint64_t epoch    = 0; // The host drops a request that it finds after a later one.
  errand wanted          = errand::none;
  unsigned mirror        = 0;
  unsigned end_page      = 0;
  unsigned root_limit    = 0;
  std::uint64_t capacity = 0;
  std::uint64_t lacking  = 0;
};

struct host_reply
{
  census counted;
  heap_detail::growth grown;
  mirror larger;
};

struct alignas(128) gate_shard
{
  unsigned word; // Threads inside, and above them how many collections have closed it.
};

struct state
{
  // Constant.
  heap_detail::layout heap;
  host_function_ref<host_reply(host_request)> host;
  void** mirrored_roots;
  unsigned root_capacity;
  bool stress;

  // Written only by the thread that leads a collection.
  mirror copy;
  heap_detail::growth growing;
  census last;
  std::uint64_t total_freed_bytes;
  std::uint64_t failed_calls;
  std::int64_t total_pause;
  std::int64_t longest_pause;
  std::int64_t last_pause; // Relaxed, as is the next.
  unsigned is_asking_host;

  alignas(128) unsigned root_limit; // Slots are claimed below it. It doubles as they fill up. Relaxed.
  alignas(128) std::uint64_t epoch; // Twice the collections that have ended, and 1 more during one.
  std::uint64_t hopeless_bytes; // Another collection is of no use to a request of this much or more.
  unsigned host_failed; // In the last collection. Both are relaxed, and released with the epoch.
  alignas(128) long long work; // The tasks that nobody has taken, and their kind.
  alignas(128) unsigned shares_done; // 32 to a task.
  unsigned has_long_runs; // Whose copy has been left to other tasks. Relaxed, and released with the shares.
  ::cuda::std::array<gate_shard, 32> gate;

  // Null where free.
  [[nodiscard]] _CCCL_HOST_DEVICE void** roots() noexcept
  {
    return reinterpret_cast<void**>(this + 1);
  }
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
