// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The device's part of a collection, in pieces that any waiting thread can take: a full GPU cannot start a kernel for
// it, and the host's copies could be queued behind the very kernel that waits for them.

#pragma once

#include <cuda/__gc/state.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

enum class task : unsigned char
{
  copy_roots,
  copy_region,
  copy_rest_of_run,
  sweep_region,
  zero_slots
};

inline constexpr unsigned task_kinds      = 8;
inline constexpr unsigned shares_per_task = 32;
inline constexpr std::size_t task_bytes   = 8192; // Of roots or of slots.
inline constexpr unsigned char freed_fill = 0xDB;

// Threads outside the gate still write to objects, but to nothing that the collection depends on.
CCCL_ASYNC_DETAIL_RACES_BY_DESIGN _CCCL_HOST_DEVICE inline void copy_racily(void* to, const void* from,
                                                                            std::size_t bytes) noexcept
{
  for (std::size_t index = 0; index < bytes / sizeof(std::uint64_t); ++index)
  {
    static_cast<std::uint64_t*>(to)[index] = static_cast<const volatile std::uint64_t*>(from)[index];
  }
}

// Does one task, with the lanes of a group side by side.
class worker
{
public:
  _CCCL_HOST_DEVICE worker(state& shared, const lane_group& group) noexcept
      : shared_(&shared)
      , heap_(shared.heap)
      , rank_(group.rank())
      , lanes_(group.size())
  {}

  // Gives the slots that this lane has cleared, which must then be handed back.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned run(task kind, unsigned index, heap_detail::slab_word slab) const noexcept
  {
    switch (kind)
    {
      case task::copy_roots:
        copy_roots(index);
        return 0;
      case task::copy_region:
        copy_region(index);
        return 0;
      case task::copy_rest_of_run:
        copy_rest_of_run(index, slab);
        return 0;
      case task::sweep_region:
        return sweep_region(index, slab.size_class());
      case task::zero_slots:
        zero_slots(index);
    }
    return 0;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE heap_detail::slab_word slab_at(unsigned region) const noexcept
  {
    return {atomically(heap_.slab_words()[region]).load(memory_order_relaxed)};
  }

private:
#ifdef __CUDACC__
  // Past the first-level cache, and with several loads in flight, since a group may be a single lane.
  __device__ void copy_on_device(uint4* to, const uint4* from, std::size_t count) const noexcept
  {
    std::size_t index = rank_;
    for (const std::size_t step = lanes_; index + 3 * step < count; index += 4 * step)
    {
      const uint4 first    = __ldcg(from + index);
      const uint4 second   = __ldcg(from + index + step);
      const uint4 third    = __ldcg(from + index + 2 * step);
      const uint4 fourth   = __ldcg(from + index + 3 * step);
      to[index]            = first;
      to[index + step]     = second;
      to[index + 2 * step] = third;
      to[index + 3 * step] = fourth;
    }
    for (; index < count; index += lanes_)
    {
      to[index] = __ldcg(from + index);
    }
  }
#endif

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): on the device it needs the lanes.
  _CCCL_HOST_DEVICE void copy(void* to, const void* from, std::size_t bytes) const noexcept
  {
    NV_IF_ELSE_TARGET(
      NV_IS_DEVICE, (copy_on_device(static_cast<uint4*>(to), static_cast<const uint4*>(from), bytes / sizeof(uint4));),
      (copy_racily(to, from, bytes);))
  }

  // Acquires each slot's release: all that a thread did before it dropped a root is in the copy of the objects.
  _CCCL_HOST_DEVICE void copy_roots(unsigned index) const noexcept
  {
    constexpr std::size_t count = task_bytes / sizeof(void*);
    void** const from           = shared_->roots() + index * count;
    void** const to             = shared_->mirrored_roots + index * count;
    NV_IF_ELSE_TARGET(NV_IS_DEVICE, (copy(to, from, task_bytes); __threadfence();),
                      (for (std::size_t slot = 0; slot < count;
                            ++slot) { to[slot] = atomically(from[slot]).load(memory_order_acquire); }))
  }

  // Has no number between two extents, or if none of its pages is taken.
  [[nodiscard]] _CCCL_HOST_DEVICE heap_detail::page_view used_region(unsigned region) const noexcept
  {
    const unsigned first = region * pages_per_slab;
    const auto taken = atomically(heap_.taken_pages()[first / heap_detail::pages_per_word]).load(memory_order_relaxed);
    if ((taken >> (first % heap_detail::pages_per_word) & 0xFFFF) != 0)
    {
      for (const heap_detail::extent& in : heap_.head->extents)
      {
        if (first - in.first_page < in.pages)
        {
          return heap_detail::page_view::of(heap_, first);
        }
      }
    }
    return {};
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned words_per_page() const noexcept
  {
    return heap_.page_bytes() / heap_detail::bytes_per_slot_word;
  }

  // Blocks that are tagged hold no pointers, and stay where they are.
  _CCCL_HOST_DEVICE void copy_region(unsigned region) const noexcept
  {
    const mirror to  = shared_->copy;
    const auto first = used_region(region);
    unsigned summary = mirror::is_unused;
    if (first.number != heap_detail::none)
    {
      const auto slab = slab_at(region);
      summary         = slab.size_class() != heap_detail::none ? slab.value : mirror::has_runs;
      copy(to.slot_words(heap_, first.number), first.slot_words,
           std::size_t{pages_per_slab} * words_per_page() * sizeof(slot_word));
      if (slab.size_class() < heap_detail::size_count)
      {
        copy(to.page(heap_, first.number), first.bytes, std::size_t{pages_per_slab} * heap_.page_bytes());
      }
      for (unsigned page = 0; summary == mirror::has_runs && page < pages_per_slab; ++page)
      {
        const slot_word length =
          atomically(first.slot_words[std::size_t{page} * words_per_page()]).load(memory_order_relaxed);
        const unsigned pages = (length & heap_detail::run_tag) == 0 ? share_out(first.number + page, length) : 0;
        copy(to.page(heap_, first.number + page), first.bytes + (std::size_t{page} << heap_.page_shift),
             std::size_t{pages} << heap_.page_shift);
      }
    }
    if (rank_ == 0)
    {
      to.regions(heap_)[region] = summary;
    }
  }

  // Gives how many of a run's pages to copy now. A long one would take a single lane seconds, so each later region is
  // left its own part, as the count in a slab word that is otherwise 0 while the gate is closed.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned share_out(unsigned first_page, unsigned pages) const noexcept
  {
    if (pages <= pages_per_slab)
    {
      return pages;
    }
    const unsigned own = pages_per_slab - first_page % pages_per_slab;
    for (unsigned from = own + rank_ * pages_per_slab; from < pages; from += lanes_ * pages_per_slab)
    {
      atomically(heap_.slab_words()[(first_page + from) / pages_per_slab])
        .store(pages - from < pages_per_slab ? pages - from : pages_per_slab, memory_order_relaxed);
    }
    atomically(shared_->has_long_runs).store(1, memory_order_relaxed);
    return own;
  }

  _CCCL_HOST_DEVICE void copy_rest_of_run(unsigned region, heap_detail::slab_word slab) const noexcept
  {
    if (slab.size_class() == heap_detail::none && slab.count() != 0)
    {
      const auto first = heap_detail::page_view::of(heap_, region * pages_per_slab);
      copy(shared_->copy.page(heap_, first.number), first.bytes, std::size_t{slab.count()} << heap_.page_shift);
      atomically(heap_.slab_words()[region]).store(0, memory_order_relaxed);
    }
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned sweep_region(unsigned region, unsigned size_class) const noexcept
  {
    if (with_host(shared_->copy.regions(heap_)[region]).load(memory_order_relaxed) == 0)
    {
      return 0;
    }
    const auto first          = heap_detail::page_view::of(heap_, region * pages_per_slab);
    slot_word* const verdicts = shared_->copy.slot_words(heap_, first.number);
    if (size_class == heap_detail::none)
    {
      sweep_runs(first.number, verdicts);
      return 0;
    }
    const std::size_t bytes = heap_detail::class_bytes(size_class);
    unsigned dead           = 0;
    for (unsigned word = rank_; 32 * word < heap_.slots_per_slab(size_class); word += lanes_)
    {
      slot_word bits = with_host(verdicts[word]).load(memory_order_relaxed);
      atomically(first.slot_words[word]).fetch_and(~bits, memory_order_relaxed);
      dead += count_of_bits(bits);
      for (; shared_->stress && bits != 0; bits &= bits - 1)
      {
        memset(first.bytes + (32 * word + lowest_bit(bits)) * bytes, freed_fill, bytes);
      }
    }
    return dead;
  }

  _CCCL_HOST_DEVICE void sweep_runs(unsigned first_page, slot_word* verdicts) const noexcept
  {
    for (unsigned page = rank_; page < pages_per_slab; page += lanes_)
    {
      const slot_word dead = with_host(verdicts[std::size_t{page} * words_per_page()]).load(memory_order_relaxed);
      if (dead != 0)
      {
        const auto run = heap_detail::page_view::of(heap_, first_page + page);
        memset(run.bytes, freed_fill,
               shared_->stress ? std::size_t{dead & ~heap_detail::run_tag} << heap_.page_shift : 0);
        static_cast<void>(heap_detail::free_large(heap_, run, run.bytes, 0));
      }
    }
  }

  _CCCL_HOST_DEVICE void zero_slots(unsigned index) const noexcept
  {
    constexpr std::size_t count = task_bytes / sizeof(slot_word);
    const std::size_t all       = shared_->growing.slot_bytes / sizeof(slot_word);
    for (std::size_t word = index * count + rank_; word < (index + 1) * count && word < all; word += lanes_)
    {
      shared_->growing.fresh_slots[word] = 0;
    }
  }

  state* shared_;
  heap_detail::layout heap_;
  unsigned rank_;
  unsigned lanes_;
};

// Does a task if there is one. Posting releases and taking acquires. Counting it done releases to the host as well.
// The lanes that took it do not meet again: each counts its own share, with whichever others finish at that moment.
[[nodiscard]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline bool do_a_task(state& shared) noexcept
{
  const lane_group group{&shared};
  const auto work = atomically(shared.work);
  long long taken = 0;
  if (group.leads() && work.load(memory_order_relaxed) >= task_kinds)
  {
    taken = work.fetch_sub(task_kinds, memory_order_acquire);
  }
  taken = group.from_leader(taken);
  group.order_memory();
  const bool has_task = taken >= task_kinds;
  const auto kind     = static_cast<task>(taken % task_kinds);
  const auto index    = static_cast<unsigned>(taken / task_kinds - 1);
  const worker lanes{shared, group};
  // Before any lane can have changed it.
  const bool needs_slab = has_task && (kind == task::sweep_region || kind == task::copy_rest_of_run);
  const auto slab       = needs_slab ? lanes.slab_at(index) : heap_detail::slab_word{0};
  group.order_memory();
  if (!has_task)
  {
    return false;
  }

  const unsigned share = group.leads() ? shares_per_task - group.rank() : 1;
  const unsigned freed = lanes.run(kind, index, slab);

  if (freed != 0)
  {
    const lane_group sweepers{&shared.heap.slab_words()[index]};
    const auto slot_count = static_cast<unsigned>(sweepers.running_sum(freed));
    sweepers.order_memory();
    if (sweepers.leads())
    {
      heap_detail::slab_class{shared.heap, slab.size_class()}.give_back(index, slot_count);
    }
  }
  const lane_group finished{&shared};
  const auto shares = static_cast<unsigned>(finished.running_sum(share));
  finished.order_memory();
  if (finished.leads())
  {
    with_host(shared.shares_done).fetch_add(shares, memory_order_release);
  }
  return true;
}

// Works on the collection until `is_over()`. While the leader waits for the host, it has a deadline of its own.
template <class IsOver>
_CCCL_HOST_DEVICE void help_until(state& shared, IsOver is_over) noexcept
{
  constexpr int seconds = 30;
  const auto heartbeat  = [&]() -> std::uint64_t {
    return atomically(shared.is_asking_host).load(memory_order_relaxed) != 0
             ? static_cast<std::uint64_t>(nanoseconds_now())
             : atomically(shared.shares_done).load(memory_order_relaxed)
                 + (atomically(shared.epoch).load(memory_order_relaxed) << 20);
  };
  patience wait{seconds * std::int64_t{1'000'000'000}};
  for (backoff pause; !is_over();)
  {
    if (do_a_task(shared))
    {
      pause = {};
    }
    else if (wait.has_run_out(heartbeat))
    {
      ::cccl_async::stop("cccl-async: a garbage collection has made no progress for %d s\n", seconds);
    }
    else
    {
      pause.pause(8);
    }
  }
}

// For the leader.
CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE inline void run_tasks(state& shared, task kind,
                                                                      std::size_t count) noexcept
{
  with_host(shared.shares_done).store(0, memory_order_relaxed);
  atomically(shared.work)
    .store(static_cast<long long>(count * task_kinds) + static_cast<int>(kind), memory_order_release);
  help_until(shared,
             [&] { return with_host(shared.shares_done).load(memory_order_acquire) == count * shares_per_task; });
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
