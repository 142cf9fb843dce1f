// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The host's side of a heap: it owns the memory, grows it, and reads what is in use.

#pragma once

#include <cuda/__heap/heap_ref.h>
#include <cuda/__heap/storage.h>

#include <mutex>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Exact if no kernel is using the heap.
struct heap_statistics
{
  std::size_t capacity    = 0;
  std::size_t live_blocks = 0;
  std::size_t live_bytes  = 0; // Blocks count with their size class, or their whole pages.
  std::size_t held_bytes  = 0; // The same, and the free slots of slabs that are in use.
  std::size_t refusals    = 0; // Since the heap was made, as is the next.
  std::size_t bad_frees   = 0; // Ignored, by code built with NDEBUG.
};

// Thread-safe. Leave `PerThread` alone: it gives stream 0 the meaning that it has in the caller's translation unit.
class heap
{
public:
  using statistics_type = heap_statistics;

  // On the current device, and ready on every stream. The destructor waits for the device.
  explicit heap(std::size_t bytes)
      : heap(bytes, bytes)
  {}

  // Can grow to `max_bytes`, or to the size of the device if that is less.
  heap(std::size_t initial_bytes, std::size_t max_bytes)
  {
    owned_ = std::make_unique<owned>(initial_bytes, max_bytes);
  }

  // Refs follow the memory. A heap that was moved from can only be assigned to or destroyed.
  heap(heap&&) noexcept            = default;
  heap& operator=(heap&&) noexcept = default;

  [[nodiscard]] heap_ref ref() const noexcept
  {
    owned_->memory.home().note_current_context();
    return heap_ref{owned_->memory.state()};
  }

  [[nodiscard]] std::size_t capacity() const noexcept
  {
    const std::scoped_lock lock{owned_->growing};
    return owned_->memory.capacity();
  }

  [[nodiscard]] std::size_t max_capacity() const noexcept
  {
    return owned_->memory.max_capacity();
  }

  // If not, it grows by chunks, and no block can span two.
  [[nodiscard]] bool grows_in_place() const noexcept
  {
    return owned_->memory.grows_in_place();
  }

  // Grows to at least `bytes`. No block moves, and no kernel is waited for unless the device is out of memory.
  // Throws std::bad_alloc past the maximum, or if the device is full, and the heap is then as it was.
  void reserve(std::size_t bytes)
  {
    if (bytes > max_capacity())
    {
      throw bad_alloc{formatted("cannot grow a heap to %zu bytes: its maximum is %zu", bytes, max_capacity())};
    }
    const std::scoped_lock lock{owned_->growing};
    owned_->memory.grow(bytes);
  }

  // Waits for `stream`. If kernels have been refused since the last call, makes room for what they asked, or as much as
  // the maximum and the device allow, and returns whether it grew. Throws std::bad_alloc if the device has no room at
  // all.
  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  bool grow_if_refused(::cuda::stream_ref stream)
  {
    const std::uint64_t refused = read(explicit_handle(stream.get(), PerThread)).counts.refused_bytes;

    const std::scoped_lock lock{owned_->growing};
    heap_detail::storage& memory = owned_->memory;
    const std::size_t before     = memory.capacity();
    if (refused > owned_->refused_and_seen)
    {
      const std::size_t lacking = refused - std::exchange(owned_->refused_and_seen, refused);
      if (before < memory.max_capacity())
      {
        memory.publish(memory.obtain_for(before, lacking, before / 2));
      }
    }
    return memory.capacity() != before;
  }

  // Waits for `stream`.
  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  [[nodiscard]] statistics_type statistics(::cuda::stream_ref stream) const
  {
    return summary_of(read(explicit_handle(stream.get(), PerThread)));
  }

  // Waits for the device.
  [[nodiscard]] statistics_type statistics() const
  {
    return summary_of(read(nullptr));
  }

private:
  static constexpr const char* reading = "read a heap's statistics";

  struct owned
  {
    owned(std::size_t initial_bytes, std::size_t max_bytes)
        : memory(initial_bytes, max_bytes)
    {}

    std::mutex growing; // Guards what growth changes in the other two.
    heap_detail::storage memory;
    std::uint64_t refused_and_seen = 0;
  };

  [[nodiscard]] heap_detail::header read(cudaStream_t stream) const
  {
    return read_after(stream, owned_->memory.home(), owned_->memory.state().head, reading);
  }

  [[nodiscard]] statistics_type summary_of(const heap_detail::header& head) const
  {
    const heap_detail::layout& layout = owned_->memory.state();
    const std::size_t in_runs         = head.counts.run_pages * layout.page_bytes();

    statistics_type summary{head.capacity, head.counts.runs,     in_runs,
                            in_runs,       head.counts.refusals, head.counts.bad_frees};
    std::vector<heap_detail::shard> shards(heap_detail::size_count << layout.shard_shift); // None is tagged.
    private_stream{owned_->memory.home(), reading}.copy(shards.data(), layout.shards(), shards.size());
    for (unsigned size_class = 0; size_class < heap_detail::size_count; ++size_class)
    {
      const unsigned per_slab = layout.slots_per_slab(size_class);
      unsigned slabs          = 0;
      long long unused        = 0;
      for (unsigned number = 0; number < layout.shard_count(); ++number)
      {
        const heap_detail::shard& each = shards[layout.shard_index(size_class, number)];
        slabs += each.slabs;
        unused += each.spare + heap_detail::dealer::rest_after(each.tickets, per_slab);
      }
      const long long slot_count = static_cast<long long>(slabs) * per_slab;
      const auto live            = static_cast<std::size_t>(std::clamp(slot_count - unused, 0LL, slot_count));
      summary.live_blocks += live;
      summary.live_bytes += live * heap_detail::class_bytes(size_class);
      summary.held_bytes += std::size_t{slabs} * heap_detail::pages_per_slab * layout.page_bytes();
    }
    return summary;
  }

  std::unique_ptr<owned> owned_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda::mr
{
using ::cccl_async::heap;
} // namespace cuda::mr
