// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Bump allocation in kernels, with one atomic addition for all the lanes that ask together.

#pragma once

#include <cuda/__arena/free_check.h>
#include <cuda/__kernel_memory/atomics.h>
#include <cuda/__kernel_memory/lane_group.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

class arena;

// Lies just before the blocks. All relaxed: no block changes hands before a reset, which the stream orders.
struct arena_state
{
  // What a reset zeroes.
  struct round_type
  {
    std::uint64_t top; // Past the capacity only until the request that took it there puts it back.
    std::uint64_t floor; // `top` never comes back below this.
    std::uint64_t refused;
    std::uint64_t overflowed; // Nonzero if `refused` is of no use.
  };

  struct peaks_type
  {
    std::uint64_t used;
    std::uint64_t refused;
  };

  alignas(128) round_type round;
  alignas(128) peaks_type peaks;
};

// What kernels take by value. Any thread of any kernel may use it, for as long as its arena lives.
class arena_ref
{
public:
  using kernel_ref = arena_ref;

  // Only to be assigned to.
  arena_ref() = default;

  // Null if the block does not fit. Smaller ones may still.
  template <bool Debug = CCCL_ASYNC_DETAIL_DEBUG_UNIT>
  [[nodiscard]] _CCCL_HOST_DEVICE void* try_allocate(std::size_t bytes,
                                                     std::size_t alignment = block_granule) const noexcept
  {
    const std::uint64_t cost = cost_of(bytes, alignment);
    std::uint64_t start      = cost <= capacity_ ? bump(cost) : no_room;
    if (start == no_room || start + cost > capacity_)
    {
      start = overflow(state_, capacity_, start, cost);
      if (start == no_room)
      {
        return nullptr;
      }
    }
    char* const block = storage() + start + padding_at(storage() + start, alignment);
    if constexpr (Debug)
    {
      free_check::note_allocation(block);
    }
    return block;
  }

  // Stops the kernel if the block does not fit.
  template <bool Debug = CCCL_ASYNC_DETAIL_DEBUG_UNIT>
  [[nodiscard]] _CCCL_HOST_DEVICE void* allocate(std::size_t bytes,
                                                 std::size_t alignment = block_granule) const noexcept
  {
    void* const block = try_allocate<Debug>(bytes, alignment);
    if (block == nullptr)
    {
      stop_for_lack_of_memory("an arena", bytes, alignment, capacity_);
    }
    return block;
  }

  // The memory comes back only at the arena's reset.
  template <bool Debug = CCCL_ASYNC_DETAIL_DEBUG_UNIT>
  _CCCL_HOST_DEVICE void deallocate([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes,
                                    std::size_t /*alignment*/ = block_granule) const noexcept
  {
    if constexpr (Debug)
    {
      const std::uint64_t top = atomically(state_->round.top).load(memory_order_relaxed);
      free_check::note_free(storage(), top < capacity_ ? top : capacity_, block, bytes);
    }
  }

  [[nodiscard]] _CCCL_HOST_DEVICE std::size_t capacity() const noexcept
  {
    return capacity_;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE friend bool operator==(const arena_ref& left, const arena_ref& right) noexcept
  {
    return left.state_ == right.state_;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE friend bool operator!=(const arena_ref& left, const arena_ref& right) noexcept
  {
    return left.state_ != right.state_;
  }

private:
  friend class arena;

  static constexpr std::uint64_t no_room = UINT64_MAX;

  _CCCL_HOST_DEVICE arena_ref(arena_state* state, std::size_t capacity) noexcept
      : state_(state)
      , capacity_(capacity)
  {}

  [[nodiscard]] _CCCL_HOST_DEVICE char* storage() const noexcept
  {
    return reinterpret_cast<char*>(state_ + 1);
  }

  // With the most padding that it could need, so that what a launch takes does not depend on the order of its threads.
  [[nodiscard]] _CCCL_HOST_DEVICE static std::uint64_t cost_of(std::size_t bytes, std::size_t alignment) noexcept
  {
    return is_sane_request(bytes, alignment) ? padded_size(bytes, alignment) : no_room;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE std::uint64_t bump(std::uint64_t cost) const noexcept
  {
    const lane_group group{state_};
    const std::uint64_t end = group.running_sum(cost);
    std::uint64_t first     = 0;
    if (group.leads())
    {
      const std::uint64_t peak = atomically(state_->peaks.used).load(memory_order_relaxed);
      first                    = atomically(state_->round.top).fetch_add(end, memory_order_relaxed);
      if (first + end > peak && first + end <= capacity_)
      {
        atomically(state_->peaks.used).fetch_max(first + end, memory_order_relaxed);
      }
    }
    return group.from_leader(first) + end - cost;
  }

  // Of the requests that end past the capacity, exactly one began within it. That one does not fit, and puts `top`
  // back. The others have taken nothing, and try again unless they can see that they do not fit either.
  [[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE static std::uint64_t
  overflow(arena_state* state, std::uint64_t capacity, std::uint64_t start, std::uint64_t cost) noexcept
  {
    const auto top   = atomically(state->round.top);
    const auto floor = atomically(state->round.floor);
    const auto peak  = atomically(state->peaks.used);
    for (backoff wait; start > capacity && !wait.is_overdue() && cost <= capacity - floor.load(memory_order_relaxed);)
    {
      wait.pause();
      start = top.load(memory_order_relaxed) <= capacity ? top.fetch_add(cost, memory_order_relaxed) : no_room;
    }
    if (start <= capacity && cost <= capacity - start)
    {
      peak.fetch_max(start + cost, memory_order_relaxed);
      return start;
    }
    if (start <= capacity)
    {
      top.store(start, memory_order_relaxed);
      floor.fetch_max(start, memory_order_relaxed);
      peak.fetch_max(start, memory_order_relaxed);
    }
    const std::uint64_t refused = atomically(state->round.refused).fetch_add(cost, memory_order_relaxed) + cost;
    const bool overflowed       = refused < cost || cost == no_room;
    atomically(state->peaks.refused).fetch_max(overflowed ? UINT64_MAX : refused, memory_order_relaxed);
    if (overflowed)
    {
      atomically(state->round.overflowed).store(1, memory_order_relaxed);
    }
    return no_room;
  }

  arena_state* state_   = nullptr;
  std::size_t capacity_ = 0;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda::mr
{
using ::cccl_async::arena_ref;
} // namespace cuda::mr
