// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// An arena that belongs to one thread: it needs no atomics, and can be rewound.

#pragma once

#include <cuda/__arena/arena_ref.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

class sub_arena_ref;

class sub_arena
{
public:
  using kernel_ref = sub_arena_ref;

  enum class marker : std::size_t
  {
  };

  // Stops the kernel if the parent is full.
  _CCCL_HOST_DEVICE sub_arena(arena_ref parent, std::size_t bytes) noexcept
      : storage_(static_cast<char*>(parent.allocate(bytes)))
      , capacity_(rounded_up(bytes, block_granule))
  {}

  // Borrows any memory, shared and local too. Null, as from a failed try_allocate, gives a sub-arena that is full.
  _CCCL_HOST_DEVICE sub_arena(void* storage, std::size_t bytes) noexcept
  {
    const std::size_t skipped = padding_at(storage, block_granule);
    if (storage != nullptr && bytes > skipped)
    {
      storage_  = static_cast<char*>(storage) + skipped;
      capacity_ = (bytes - skipped) & ~(block_granule - 1);
    }
  }

  sub_arena(const sub_arena&)            = delete;
  sub_arena& operator=(const sub_arena&) = delete;

  [[nodiscard]] _CCCL_HOST_DEVICE sub_arena_ref ref() noexcept;

  // These three are as in arena_ref.

  [[nodiscard]] _CCCL_HOST_DEVICE void* try_allocate(std::size_t bytes, std::size_t alignment = block_granule) noexcept
  {
    const std::size_t start = used_ + padding_at(storage_ + used_, alignment);
    if (!is_sane_request(bytes, alignment) || start + granular(bytes) > capacity_)
    {
      return nullptr;
    }
    used_ = start + granular(bytes);
    return storage_ + start;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE void* allocate(std::size_t bytes, std::size_t alignment = block_granule) noexcept
  {
    void* const block = try_allocate(bytes, alignment);
    if (block == nullptr)
    {
      stop_for_lack_of_memory("a sub-arena", bytes, alignment, capacity_);
    }
    return block;
  }

  // A container may outlive the rewind that ended its block, and another may be there by then. So the check writes
  // nothing to the block, and of double frees it sees only those that come one after the other, before any rewind.
  template <bool Debug = CCCL_ASYNC_DETAIL_DEBUG_UNIT>
  _CCCL_HOST_DEVICE void deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/ = block_granule) noexcept
  {
    if (Debug && block != nullptr)
    {
      const std::size_t offset = offset_from(storage_, block);
      if (offset >= capacity_ || (block == last_freed_ && !was_rewound_))
      {
        stop_for_bad_free("a sub-arena", block, bytes, offset >= capacity_ ? bad_free::foreign : bad_free::not_in_use);
      }
      last_freed_ = block;
    }
  }

  [[nodiscard]] _CCCL_HOST_DEVICE marker mark() const noexcept
  {
    return marker{used_};
  }

  // Frees all that was allocated after the mark. Stops the kernel if an earlier rewind has gone below it.
  _CCCL_HOST_DEVICE void rewind(marker to) noexcept
  {
    const auto kept = static_cast<std::size_t>(to);
    if (kept > used_)
    {
      ::cccl_async::stop("cccl-async: cannot rewind a sub-arena to %llu bytes: only %llu are in use\n",
                         printed_size{kept}, printed_size{used_});
    }
    used_        = kept;
    was_rewound_ = true;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE std::size_t used_bytes() const noexcept
  {
    return used_;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE std::size_t capacity() const noexcept
  {
    return capacity_;
  }

private:
  char* storage_        = nullptr;
  std::size_t capacity_ = 0;
  std::size_t used_     = 0;
  void* last_freed_     = nullptr;
  bool was_rewound_     = false; // From then on, two blocks can have had one address.
};

// For containers and policies, which copy their source of memory. Only the sub-arena's own thread may use it.
class sub_arena_ref
{
public:
  using kernel_ref = sub_arena_ref;

  // Only to be assigned to.
  sub_arena_ref() = default;

  _CCCL_HOST_DEVICE sub_arena_ref(sub_arena& owner) noexcept
      : owner_(&owner)
  {}

  [[nodiscard]] _CCCL_HOST_DEVICE void* try_allocate(std::size_t bytes,
                                                     std::size_t alignment = block_granule) const noexcept
  {
    return owner_->try_allocate(bytes, alignment);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE void* allocate(std::size_t bytes,
                                                 std::size_t alignment = block_granule) const noexcept
  {
    return owner_->allocate(bytes, alignment);
  }

  _CCCL_HOST_DEVICE void deallocate(void* block, std::size_t bytes,
                                    std::size_t alignment = block_granule) const noexcept
  {
    owner_->deallocate(block, bytes, alignment);
  }

  [[nodiscard]] _CCCL_HOST_DEVICE friend bool operator==(const sub_arena_ref& left, const sub_arena_ref& right) noexcept
  {
    return left.owner_ == right.owner_;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE friend bool operator!=(const sub_arena_ref& left, const sub_arena_ref& right) noexcept
  {
    return left.owner_ != right.owner_;
  }

private:
  sub_arena* owner_ = nullptr;
};

_CCCL_HOST_DEVICE inline sub_arena_ref sub_arena::ref() noexcept
{
  return *this;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda::mr
{
using ::cccl_async::sub_arena;
using ::cccl_async::sub_arena_ref;
} // namespace cuda::mr
