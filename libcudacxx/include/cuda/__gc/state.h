// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a collected heap keeps in device memory, and what it and the host say to each other.

#pragma once

#include <cuda/__heap/blocks.h>
#include <cuda/__host_function/host_function_ref.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

using heap_detail::pages_per_slab;
using heap_detail::slot_word;

struct listed_region
{
  unsigned number;
  bool has_pointers;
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
  send_helpers,
  take_regions,
  give_marks, // It marks before it gives the first.
  grow
};

struct host_request
{
  std::uint64_t serial = 0; // The host drops a request that it finds after a later one.
  errand wanted        = errand::none;
  // Which of the listed regions are meant. For growth, the capacity that kernels know, and the bytes that they lack.
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

using host_call = void(host_request);

// Pinned memory that begins with this, and goes on with the members of host roots. The host releases both.
struct host_root_page
{
  host_root_page* next;
  std::size_t words; // Of the page, up to the last member that has been lent.
};

// Of marked objects that are yet to be scanned. A round of marking reads one half and fills the other.
struct mark_queue
{
  std::uint64_t* items;
  unsigned capacity; // Of each half.
  unsigned read_half; // Where it begins.
  alignas(128) std::uint64_t added; // Those past the capacity are dropped. Relaxed.
};

struct alignas(128) gate_shard
{
  unsigned word; // Threads inside, and above them how many collections have closed it.
};

struct state
{
  // Constant.
  heap_detail::layout heap;
  host_function_ref<host_call> host;
  host_root_page* host_roots;
  listed_region* regions; // Has room for all.
  char* window; // Pinned.
  heap_detail::growth* grown; // Pinned too. As part of an answer it would cost every kernel 20 registers.
  unsigned window_bytes;
  unsigned root_capacity;
  bool stress;
  bool has_helpers;

  // Written only by the thread that leads a collection. The first four are for the task that it has posted.
  alignas(128) void** task_roots;
  std::uint64_t task_first; // The number of the first.
  slot_word* task_slots;
  unsigned task_shift; // Of the roots in a task, or of the tasks that send a region.
  unsigned end_page;
  alignas(128) bool may_send_helpers;
  bool may_use_host;
  std::int64_t began;
  std::int64_t narrow_time; // That rounds of marking have spent on a narrow front.
  std::uint64_t tasks_posted;
  std::uint64_t requests;
  std::uint64_t total_freed_bytes;
  std::uint64_t failed_calls;
  std::int64_t total_pause;
  std::int64_t longest_pause;
  std::int64_t last_pause; // Relaxed, as is the next.
  unsigned is_asking_host;

  // Tasks add to these. Relaxed, and released with the tasks that are done.
  mark_queue small_objects;
  mark_queue large_pieces;
  alignas(128) census last;
  alignas(128) unsigned region_count;
  unsigned regions_with_pointers;

  alignas(128) unsigned root_limit; // Slots are claimed below it. It doubles as they fill up. Relaxed.
  alignas(128) std::uint64_t epoch; // Twice the collections that have ended, and 1 more during one.
  // What the last collection has found. Relaxed, and released with the epoch.
  std::uint64_t hopeless_bytes; // Another is of no use to a request of this much or more.
  unsigned hopeless_class; // Or of this class. A small refusal says nothing of the other classes.
  unsigned was_for_room; // If not, it has not tried to grow.
  unsigned host_failed; // In the last request.
  alignas(128) long long work; // The tasks that nobody has taken, and their kind.
  alignas(128) std::uint64_t tasks_done;
  alignas(128) int hands; // The threads that are helping. Relaxed.
  ::cuda::std::array<gate_shard, 32> gate;

  // Null where free.
  [[nodiscard]] _CCCL_HOST_DEVICE void** roots() noexcept
  {
    return reinterpret_cast<void**>(this + 1);
  }
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
