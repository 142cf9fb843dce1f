// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A heap's device memory, which grows without moving: in place where the device can map, and otherwise by chunks.

#pragma once

#include <cuda/__heap/layout.h>
#include <cuda/__heap/mapped_range.h>
#include <cuda/__kernel_memory/host_access.h>

#include <algorithm>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

enum class growing : unsigned char
{
  between_kernels,
  inside_kernels // A collector's.
};

// On the current device. Not thread-safe.
class storage
{
public:
  storage(std::size_t initial_bytes, std::size_t max_bytes, growing when = growing::between_kernels)
      : home_(device_home::current("make a heap"))
      , when_(when)
  {
    max_bytes = checked_maximum(initial_bytes, max_bytes);
    // Pages of 512 bytes to 4 KiB. A small heap needs small slabs, or one for each class would take all of it.
    layout_.page_shift = static_cast<std::uint8_t>(std::clamp(highest_bit(max_bytes | 1), 23U, 26U) - 14);
    // A shard for each 256 MiB, up to 16. Each may leave a slab of every class partly used.
    layout_.shard_shift = static_cast<std::uint8_t>(std::clamp(highest_bit(initial_bytes | 1), 28U, 32U) - 28);
    layout_.has_marks   = when == growing::inside_kernels;
    max_capacity_       = rounded_up(max_bytes, granule());
    const bool grows    = initial_bytes == 0 || capacity_for(initial_bytes) < max_capacity_;
    layout_.page_limit  = static_cast<unsigned>(rounded_up(
      pages_in(max_capacity_) + (grows ? most_extents * pages_per_word : 0), std::size_t{64} * pages_per_slab));

    const std::size_t state_bytes = layout_.arrange();
    state_                        = allocate_for_any_stream(home_, state_bytes, alignof(header));
    layout_.head                  = static_cast<header*>(state_.get());
    extents_.reserve(most_extents);

    const private_stream writer{home_, "make a heap"};
    const std::uint64_t most = max_capacity_;
    writer.fill(layout_.head, 0, state_bytes);
    writer.copy(&layout_.head->max_capacity, &most);
    // A device that has been told to do without pools does without mapping too, unless kernels will wait for the
    // memory: cudaMalloc waits for another thread's cudaMemcpy or cudaFree, which may be waiting for those kernels.
    if (grows
        && (when == growing::inside_kernels
            || ::cuda::mr::default_stream_pool(home_.device).statistics().uses_driver_pool))
    {
      reserve_addresses(writer);
    }
    grow(initial_bytes);
    layout_.first      = extents_.empty() ? extent{} : extents_.front();
    layout_.has_chunks = grows && !grows_in_place();
    writer.copy(&layout_.stored(), &layout_);
  }

  ~storage()
  {
    if (blocks_) // Chunks wait as they are freed.
    {
      static_cast<void>(home_.wait()); // It fails only if no work can run any more.
    }
  }

  storage(const storage&)            = delete;
  storage& operator=(const storage&) = delete;

  // clang-format off
  [[nodiscard]] const device_home& home() const noexcept { return home_; }
  [[nodiscard]] const layout& state() const noexcept { return layout_; }
  [[nodiscard]] const std::vector<extent>& extents() const noexcept { return extents_; }
  [[nodiscard]] unsigned end_page() const noexcept { return last_.end_page; }
  [[nodiscard]] std::size_t capacity() const noexcept { return published_; }
  [[nodiscard]] std::size_t max_capacity() const noexcept { return max_capacity_; }
  [[nodiscard]] bool grows_in_place() const noexcept { return blocks_ != nullptr; }
  // clang-format on

  // To at least `bytes`, which is within the maximum.
  void grow(std::size_t bytes)
  {
    while (published_ < bytes)
    {
      publish(obtain(published_, bytes, growing::between_kernels));
    }
  }

  // Adds room for blocks of `lacking` bytes, and at least `least`, or as much of that as can be had. Uses no stream.
  // Kernels have been told of `known`, which is below the maximum.
  [[nodiscard]] const growth& obtain_for(std::size_t known, std::size_t lacking, std::size_t least)
  {
    const std::size_t room = max_capacity_ - known;
    lacking                = (std::min) (lacking, room);
    // Rounding to a class takes up to a quarter.
    for (std::size_t step = (std::min) ((std::max) (lacking + lacking / 4, least), room);; step /= 2)
    {
      try
      {
        return obtain(known, known + step, when_);
      }
      catch (const std::bad_alloc&)
      {
        if (step <= granule())
        {
          throw;
        }
      }
    }
  }

  // Kernels see nothing of it before the end moves.
  void publish(const growth& grown)
  {
    const private_stream writer{home_, "grow a heap"};
    writer.fill(grown.fresh_slots, 0, grown.slot_bytes);
    if (grown.guard_word != none)
    {
      writer.fill(layout_.taken_pages() + grown.guard_word, 0xFF, sizeof(bitmap_word));
    }
    if (grown.extent_index != none)
    {
      writer.copy(layout_.head->extents.data() + grown.extent_index, &grown.added);
    }
    writer.copy(&layout_.head->capacity, &grown.capacity);
    writer.queue_copy(&layout_.head->end_page, &grown.end_page);
    published_ = grown.capacity; // Even if the wait fails: bitmaps that are in use must not be zeroed again.
    writer.wait();
  }

private:
  [[nodiscard]] std::size_t checked_maximum(std::size_t initial_bytes, std::size_t max_bytes) const
  {
    if (initial_bytes > max_bytes)
    {
      throw std::invalid_argument{
        formatted("cannot make a heap of %zu bytes with a maximum of %zu", initial_bytes, max_bytes).data()};
    }
    std::size_t total = 0;
    require_success<bad_alloc>(runtime::total_memory(home_.device, total), "make a heap");
    if (initial_bytes > total)
    {
      throw bad_alloc{formatted("cannot make a heap of %s on device %d, which has %s", size_text(initial_bytes).data(),
                                home_.device, size_text(total).data())};
    }
    return (std::min) (max_bytes, total);
  }

  [[nodiscard]] std::size_t granule() const noexcept
  {
    return std::size_t{pages_per_word} << layout_.page_shift;
  }

  // With a slab for each class at the least, or a nearly empty heap would say that it is full.
  [[nodiscard]] std::size_t capacity_for(std::size_t bytes) const noexcept
  {
    const std::size_t least = std::size_t{class_count} * pages_per_slab << layout_.page_shift;
    return (std::min) (rounded_up((std::max) (bytes, least), granule()), max_capacity_);
  }

  [[nodiscard]] unsigned pages_in(std::size_t bytes) const noexcept
  {
    return static_cast<unsigned>(bytes >> layout_.page_shift);
  }

  [[nodiscard]] std::size_t slot_bytes_for(std::size_t bytes) const noexcept
  {
    return bytes / bytes_per_slot_word * sizeof(slot_word) * (layout_.has_marks ? 2 : 1);
  }

  void reserve_addresses(const private_stream& writer)
  {
    auto blocks     = std::make_unique<mapped_range>(home_.device, max_capacity_);
    auto slot_range = std::make_unique<mapped_range>(home_.device, slot_bytes_for(max_capacity_));
    if (blocks->start() != nullptr && slot_range->start() != nullptr)
    {
      extents_.push_back(
        {blocks->start(), reinterpret_cast<slot_word*>(slot_range->start()), 0, pages_in(max_capacity_)});
      writer.copy(layout_.head->extents.data(), extents_.data());
      blocks_ = std::move(blocks);
      slots_  = std::move(slot_range);
    }
  }

  // Gives the last growth again if kernels were never told of it. No change on failure.
  [[nodiscard]] const growth& obtain(std::size_t known, std::size_t bytes, growing when)
  {
    if (last_.capacity == known)
    {
      home_.require_alive("grow a heap");
      const context_scope scope{home_.stamp.context};
      require_success<bad_alloc>(scope.status(), "grow a heap");
      bytes = capacity_for((std::max) (bytes, known + 1));
      last_ = blocks_ ? mapped_to(bytes, when) : chunk_to(bytes, when);
    }
    return last_;
  }

  // Trimming the pool and unmapping wait for the device, so neither is done while a kernel waits for this.
  [[nodiscard]] growth mapped_to(std::size_t bytes, growing when)
  {
    const std::size_t before = last_.capacity;
    const bool may_wait      = when == growing::between_kernels;
    const auto map           = [&] {
      const cudaError_t status = blocks_->map_first(bytes);
      return status == cudaSuccess ? slots_->map_first(slot_bytes_for(bytes)) : status;
    };
    cudaError_t status = map();
    if (status == cudaErrorMemoryAllocation && may_wait && ::cuda::mr::default_stream_pool(home_.device).trim() != 0)
    {
      status = map();
    }
    if (status != cudaSuccess)
    {
      if (may_wait)
      {
        blocks_->keep_first(before);
      }
      throw bad_alloc{formatted("cannot grow a heap on device %d from %s to %s: %s", home_.device,
                                size_text(before).data(), size_text(bytes).data(), runtime::error_text(status))};
    }
    return {reinterpret_cast<slot_word*>(slots_->start() + slot_bytes_for(before)),
            slot_bytes_for(bytes - before),
            none,
            none,
            {},
            bytes,
            pages_in(bytes)};
  }

  // Each chunk adds at least a quarter, so that the table of them lasts.
  [[nodiscard]] growth chunk_to(std::size_t wanted, growing when)
  {
    const std::size_t before = last_.capacity;
    const auto index         = static_cast<unsigned>(extents_.size());
    const std::size_t least  = index + 1 == most_extents ? max_capacity_ : capacity_for(before + before / 4);
    const std::size_t bytes  = (std::max) (wanted, least) - before;

    const std::size_t slot_bytes = rounded_up(slot_bytes_for(bytes), layout_.largest_in_slab());
    const auto allocate          = when == growing::inside_kernels ? allocate_past_the_pool : allocate_for_any_stream;
    void* const chunk = chunks_.emplace_back(allocate(home_, slot_bytes + bytes, layout_.largest_in_slab())).get();
    const extent added{static_cast<char*>(chunk) + slot_bytes, static_cast<slot_word*>(chunk),
                       index == 0 ? 0 : last_.end_page + pages_per_word, pages_in(bytes)};
    extents_.push_back(added);
    return {added.slot_words,
            slot_bytes,
            index == 0 ? none : last_.end_page / pages_per_word,
            index,
            added,
            before + bytes,
            added.first_page + added.pages};
  }

  device_home home_;
  growing when_;
  layout layout_;
  std::size_t max_capacity_ = 0;
  std::size_t published_    = 0;
  growth last_;
  std::vector<extent> extents_;
  std::shared_ptr<void> state_;
  std::vector<std::shared_ptr<void>> chunks_;
  std::unique_ptr<mapped_range> blocks_;
  std::unique_ptr<mapped_range> slots_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
