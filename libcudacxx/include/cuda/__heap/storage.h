// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A heap's device memory, which grows without moving: in place where the device can map, and otherwise by chunks.

#pragma once

#include <cuda/__heap/layout.h>
#include <cuda/__heap/mapped_range.h>
#include <cuda/__kernel_memory/host_access.h>

#include <algorithm>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

// Not thread-safe.
class storage
{
public:
  storage(const device_home& home, std::size_t initial_bytes, std::size_t max_bytes)
      : home_(home)
  {
    // Pages of 512 bytes to 4 KiB. A small heap needs small slabs, or one for each class would take all of it.
    layout_.page_shift = std::clamp(highest_bit(max_bytes | 1), 23U, 26U) - 14;
    max_capacity_      = rounded_up(max_bytes, granule());
    const bool grows   = rounded_up(initial_bytes, granule()) < max_capacity_;
    layout_.page_limit = static_cast<unsigned>(rounded_up(
      pages_in(max_capacity_) + (grows || max_bytes == 0 ? most_extents * pages_per_word : 0), 64 * pages_per_slab));

    state_       = allocate_for_any_stream(home, layout_.state_bytes(), alignof(header));
    layout_.head = static_cast<header*>(state_.get());

    const private_stream writer{home, "make a heap"};
    const std::uint64_t most = max_capacity_;
    writer.fill(layout_.head, 0, layout_.state_bytes());
    writer.copy(&layout_.head->max_capacity, &most);
    // A device that has been told to do without pools does without mapping too.
    if (grows && ::cuda::mr::default_stream_pool(home.device).statistics().uses_driver_pool)
    {
      reserve_addresses(writer);
    }
    grow(initial_bytes);
  }

  ~storage()
  {
    const relaxed_capture_scope relaxed;
    if (blocks_ && !home_.was_reset())
    {
      static_cast<void>(wait_for_device(home_.device)); // It fails only if no work can run any more.
    }
    blocks_.reset();
    slots_.reset();
  }

  storage(const storage&)            = delete;
  storage& operator=(const storage&) = delete;

  [[nodiscard]] const device_home& home() const noexcept
  {
    return home_;
  }

  [[nodiscard]] const layout& state() const noexcept
  {
    return layout_;
  }

  [[nodiscard]] std::size_t capacity() const noexcept
  {
    return capacity_;
  }

  [[nodiscard]] std::size_t max_capacity() const noexcept
  {
    return max_capacity_;
  }

  [[nodiscard]] bool grows_in_place() const noexcept
  {
    return blocks_ != nullptr;
  }

  // To at least `bytes`, which is within the maximum. Kernels see nothing of it before the end moves.
  void grow(std::size_t bytes)
  {
    while (capacity_ < bytes)
    {
      const private_stream writer{home_, "grow a heap"};
      if (obtained_ == capacity_)
      {
        blocks_ ? map_more(writer, rounded_up(bytes, granule())) : add_chunk(writer, rounded_up(bytes, granule()));
      }
      writer.copy(&layout_.head->capacity, &obtained_);
      writer.copy(&layout_.head->end_page, &end_page_);
      capacity_ = obtained_;
    }
  }

private:
  [[nodiscard]] std::size_t granule() const noexcept
  {
    return std::size_t{pages_per_word} << layout_.page_shift;
  }

  [[nodiscard]] unsigned pages_in(std::size_t bytes) const noexcept
  {
    return static_cast<unsigned>(bytes >> layout_.page_shift);
  }

  [[nodiscard]] static std::size_t slot_bytes_for(std::size_t bytes) noexcept
  {
    return bytes / bytes_per_slot_word * sizeof(slot_word);
  }

  void reserve_addresses(const private_stream& writer)
  {
    blocks_ = std::make_unique<mapped_range>(home_.device, max_capacity_);
    slots_  = std::make_unique<mapped_range>(home_.device, slot_bytes_for(max_capacity_));
    const extent whole{blocks_->start(), reinterpret_cast<slot_word*>(slots_->start()), 0, pages_in(max_capacity_)};
    if (whole.blocks != nullptr && whole.slots != nullptr)
    {
      writer.copy(layout_.head->extents.data(), &whole);
    }
    else
    {
      blocks_.reset();
      slots_.reset();
    }
  }

  void map_more(const private_stream& writer, std::size_t bytes)
  {
    map(*blocks_, bytes, bytes);
    map(*slots_, slot_bytes_for(bytes), bytes);
    writer.fill(slots_->start() + slot_bytes_for(capacity_), 0, slot_bytes_for(bytes - capacity_));
    obtained_ = bytes;
    end_page_ = pages_in(bytes);
  }

  void map(mapped_range& range, std::size_t bytes, std::size_t new_capacity) const
  {
    cudaError_t status = range.map_first(bytes);
    if (status == cudaErrorMemoryAllocation && ::cuda::mr::default_stream_pool(home_.device).trim() != 0)
    {
      status = range.map_first(bytes);
    }
    if (status != cudaSuccess)
    {
      throw bad_alloc{formatted("cannot grow a heap on device %d from %s to %s: %s", home_.device,
                                size_text(capacity_).data(), size_text(new_capacity).data(),
                                runtime::error_text(status))};
    }
  }

  // A word of pages that are always taken lies between two chunks, so that no run spans them. Each chunk adds at least
  // a quarter, so that the table of them lasts.
  void add_chunk(const private_stream& writer, std::size_t wanted)
  {
    const bool is_last      = chunks_.size() + 1 == most_extents;
    const std::size_t least = is_last ? max_capacity_ : rounded_up(capacity_ + capacity_ / 4, granule());
    const std::size_t bytes = (std::min) ((std::max) (wanted, least), max_capacity_) - capacity_;

    const std::size_t slot_bytes = rounded_up(slot_bytes_for(bytes), layout_.largest_in_slab());
    auto chunk                   = allocate_for_any_stream(home_, slot_bytes + bytes, layout_.largest_in_slab());
    const extent added{static_cast<char*>(chunk.get()) + slot_bytes, static_cast<slot_word*>(chunk.get()),
                       chunks_.empty() ? 0 : end_page_ + pages_per_word, pages_in(bytes)};
    writer.fill(added.slots, 0, slot_bytes);
    if (!chunks_.empty())
    {
      writer.fill(layout_.taken_pages() + end_page_ / pages_per_word, 0xFF, sizeof(bitmap_word));
    }
    writer.copy(layout_.head->extents.data() + chunks_.size(), &added);
    chunks_.push_back(std::move(chunk));
    obtained_ = capacity_ + bytes;
    end_page_ = added.first_page + added.pages;
  }

  device_home home_;
  layout layout_;
  std::size_t max_capacity_ = 0;
  std::size_t capacity_     = 0;
  std::uint64_t obtained_   = 0; // More than the capacity if the kernels could not be told of it.
  unsigned end_page_        = 0;
  std::shared_ptr<void> state_;
  std::vector<std::shared_ptr<void>> chunks_;
  std::unique_ptr<mapped_range> blocks_;
  std::unique_ptr<mapped_range> slots_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
