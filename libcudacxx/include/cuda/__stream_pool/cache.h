// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Knows every block that a pool has from the driver, and keeps idle ones in bins, within a bound.

#pragma once

#include <cuda/__cccl_async/stream_state.h>
#include <cuda/__stream_pool/bin.h>

#include <mutex>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Thread-safe. A block that a function here returns is in no bin, and is the caller's.
class cache
{
public:
  // Besides those that may hold unfenced blocks. Each costs the host an event.
  static constexpr std::size_t most_bins = 4096;

  // What the first bins pay before a block of theirs may go unfenced.
  static constexpr std::size_t least_fences_paid = 256;

  cache() = default;

  ~cache()
  {
    for (bin* each = first_bin(); each != nullptr; each = after(*each))
    {
      each->destroy_fence();
    }
    bins_.delete_records<bin>();
    blocks_.delete_records<block>();
  }

  cache(const cache&)            = delete;
  cache& operator=(const cache&) = delete;

  // The warm allocation: the smallest suitable block that the stream has freed, or null. It locks only its own bins.
  [[nodiscard]] void* take(unsigned long long stream_id, std::size_t bytes, std::size_t alignment) noexcept
  {
    for (unsigned size_class = class_for(bytes); suits(size_class, bytes); ++size_class)
    {
      const auto [own, lock] = lock_bin(stream_id, size_class);
      if (block* const reused = own != nullptr ? own->pop(alignment) : nullptr)
      {
        reused->in_use.store(true, std::memory_order_relaxed);
        return reused->address();
      }
    }
    return nullptr;
  }

  // The warm free, into a bin that has the allowance. If false, the caller still holds the block.
  [[nodiscard]] bool put(block& freed, const stream_state& stream) noexcept
  {
    const auto [own, lock] = lock_bin(stream.id, freed.size_class);
    if (own == nullptr || !own->push(freed, stream.handle))
    {
      return false;
    }
    if (own->fences_paid >= least_fences_paid && !stream.free_is_barrier())
    {
      consider_unfencing(*own, freed.memory.bytes);
    }
    return true;
  }

  // Null unless the address is that of a block, in use or not.
  [[nodiscard]] block* find(const void* address) const noexcept
  {
    return static_cast<block*>(blocks_.find(reinterpret_cast<std::uintptr_t>(address)));
  }

  // 0 if the size is too large to cache.
  [[nodiscard]] unsigned class_for(std::size_t bytes) const noexcept
  {
    return bytes <= limit() / 4 ? size_class_of(bytes) : 0;
  }

  // Makes a block of new memory, in use. False if the host is out of memory.
  //
  // A block in use may have the address already, if its memory went back to the driver without us, as in a reset. That
  // one is removed, and its memory put in `lost`.
  [[nodiscard]] bool add(void* address, const allocation& memory, unsigned size_class, allocation& lost) noexcept
  {
    const std::scoped_lock lock{mutex_};
    if (block* const earlier = find(address); earlier != nullptr && earlier->in_use.load(std::memory_order_relaxed))
    {
      lost = erase(*earlier);
    }
    block* const added = blocks_.add<block>(reinterpret_cast<std::uintptr_t>(address));
    if (added == nullptr)
    {
      return false;
    }
    added->memory     = memory;
    added->size_class = static_cast<unsigned char>(size_class);
    added->in_use.store(true, std::memory_order_relaxed);
    held_bytes_.store(held_bytes() + counted(memory), std::memory_order_relaxed);
    peak_bytes_.store(held_bytes() > peak_bytes() ? held_bytes() : peak_bytes(), std::memory_order_relaxed);
    return true;
  }

  // Must come before the driver gets the memory back, since it may give the address to another thread at once.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH allocation remove(block& held) noexcept
  {
    const std::scoped_lock lock{mutex_};
    return erase(held);
  }

  // The same for a block of a context that has been reset. Gives no bytes if its address has gone to a later block.
  [[nodiscard]] allocation remove_lost(const void* address, const context_stamp& home) noexcept
  {
    const std::scoped_lock lock{mutex_};
    block* const lost = find(address);
    // A driver pool's memory outlasts the reset, so it keeps its address whichever context it was for.
    const bool is_lost = lost != nullptr && lost->in_use.load(std::memory_order_relaxed)
                         && (lost->memory.home.id == home.id || lost->memory.from == origin::driver_pool);
    return is_lost ? erase(*lost) : allocation{};
  }

  // The cold free: raises the allowance of the stream's bin, if the bound has room, and puts the block there. The block
  // and the stream are both of the primary context as it is now.
  [[nodiscard]] bool admit(block& freed, const stream_state& stream) noexcept
  {
    if (!add_bin(bin::key_of(stream.id, freed.size_class)))
    {
      return false;
    }
    const auto [own, lock] = lock_bin(stream.id, freed.size_class);
    if (own == nullptr || !try_add(granted_bytes_, freed.memory.bytes, limit()))
    {
      return false;
    }
    own->allowance += freed.memory.bytes;
    own->set_home(freed.memory.home);
    return own->push(freed, stream.handle);
  }

  // Goes round the bins like a clock's hand, until the bound has room for `bytes` more or a finished block turns up,
  // which is returned. It passes over a bin that was used since the last round, and never waits.
  //
  // If `wanted` is given, only a block that suits it will do, and is returned in use.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH block* evict(std::size_t bytes, const stream_state& stream,
                                                         const request* wanted = nullptr) noexcept
  {
    constexpr int most_busy          = 8; // Each costs a driver call.
    constexpr std::size_t most_looks = 1024; // For a block that suits, of which there may be none.
    int busy                         = 0;
    int rounds_left                  = 2; // The first may only clear the marks.
    bin* at                          = hand_.load(std::memory_order_acquire);
    block* victim                    = nullptr;
    for (std::size_t looks = 0; victim == nullptr && !has_room(bytes) && busy < most_busy; ++looks)
    {
      at = at == nullptr && rounds_left-- > 0 ? first_bin() : at;
      if (at == nullptr || (wanted != nullptr && looks == most_looks))
      {
        break;
      }
      victim = evict_from(*at, stream, wanted, busy);
      at     = victim != nullptr && at->idle_bytes() != 0 ? at : after(*at);
      hand_.store(at, std::memory_order_release);
    }
    if (victim != nullptr && wanted != nullptr)
    {
      victim->in_use.store(true, std::memory_order_relaxed);
    }
    return victim;
  }

  // Lists of blocks, linked by `below`.
  struct drained
  {
    block* finished = nullptr;
    block* busy     = nullptr;
  };

  // Takes out the blocks that are known to be finished, and `with_busy` all the others.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH drained drain(bool with_busy) noexcept
  {
    drained out;
    for (bin* each = first_bin(); each != nullptr; each = after(*each))
    {
      const std::scoped_lock lock{each->mutex};
      while (block* const finished = each->pop_finished(1))
      {
        finished->below = std::exchange(out.finished, finished);
      }
      const bool was_reset = each->idle_bytes() != 0 && each->was_reset();
      while (block* const rest = with_busy || was_reset ? each->pop_any() : nullptr)
      {
        rest->below = std::exchange(was_reset ? out.finished : out.busy, rest);
      }
      shrink(*each);
    }
    return out;
  }

  // Evicts nothing.
  void set_limit(std::size_t bytes) noexcept
  {
    limit_.store(bytes, std::memory_order_relaxed);
  }

  void reset_peak() noexcept
  {
    const std::scoped_lock lock{mutex_};
    peak_bytes_.store(held_bytes(), std::memory_order_relaxed);
  }

  // These take no lock, and calls go on meanwhile. Held bytes are those in use or in bins, without graphs' own.
  // clang-format off
  [[nodiscard]] std::size_t limit() const noexcept { return read(limit_); }
  [[nodiscard]] std::size_t granted_bytes() const noexcept { return read(granted_bytes_); }
  [[nodiscard]] std::size_t held_bytes() const noexcept { return read(held_bytes_); }
  [[nodiscard]] std::size_t peak_bytes() const noexcept { return read(peak_bytes_); }
  // clang-format on

  [[nodiscard]] std::size_t sum_over_bins(std::size_t (bin::*figure)() const noexcept) const noexcept
  {
    std::size_t sum = 0;
    for (const bin* each = first_bin(); each != nullptr; each = after(*each))
    {
      sum += (each->*figure)();
    }
    return sum;
  }

private:
  using counter = std::atomic<std::size_t>; // Relaxed throughout: none publishes other data.

  struct locked_bin
  {
    bin* own = nullptr;
    std::unique_lock<spin_lock> lock;
  };

  static std::size_t read(const counter& figure) noexcept
  {
    return figure.load(std::memory_order_relaxed);
  }

  static bool try_add(counter& total, std::size_t more, std::size_t bound) noexcept
  {
    const bool fits = total.fetch_add(more, std::memory_order_relaxed) + more <= bound;
    if (!fits)
    {
      total.fetch_sub(more, std::memory_order_relaxed);
    }
    return fits;
  }

  // A small request may be long-lived, so it must not tie up a much larger block.
  static bool suits(unsigned size_class, std::size_t bytes) noexcept
  {
    const std::size_t size = bytes_in(size_class);
    return size >= bytes && (size / 4 <= bytes || size <= std::size_t{16} << 10U);
  }

  static std::size_t counted(const allocation& memory) noexcept
  {
    return memory.from != origin::graph ? memory.bytes : 0;
  }

  [[nodiscard]] bin* first_bin() const noexcept
  {
    return static_cast<bin*>(bins_.oldest());
  }

  static bin* after(const bin& each) noexcept
  {
    return static_cast<bin*>(each.younger.load(std::memory_order_acquire));
  }

  // Keyed by the stream's id: a destroyed stream's handle comes back at once, while its work may still run.
  [[nodiscard]] locked_bin lock_bin(unsigned long long stream_id, unsigned size_class) const noexcept
  {
    const std::uint64_t key = bin::key_of(stream_id, size_class);
    auto* const found       = static_cast<bin*>(bins_.find(key));
    if (found == nullptr)
    {
      return {};
    }
    std::unique_lock lock{found->mutex};
    return {found->key.load(std::memory_order_relaxed) == key ? found : nullptr, std::move(lock)};
  }

  // False if there is no such bin, and can be none.
  bool add_bin(std::uint64_t key) noexcept
  {
    const std::scoped_lock lock{mutex_};
    if (bins_.find(key) != nullptr)
    {
      return true;
    }
    const bool added = read(fenced_bins_) < most_bins && bins_.add<bin>(key) != nullptr;
    fenced_bins_.fetch_add(added ? 1 : 0, std::memory_order_relaxed);
    return added;
  }

  [[nodiscard]] bool has_room(std::size_t bytes) const noexcept
  {
    return granted_bytes() + bytes <= limit() && read(fenced_bins_) < most_bins;
  }

  // The caller holds `mutex_`.
  CCCL_ASYNC_DETAIL_SLOW_PATH allocation erase(block& held) noexcept
  {
    held.in_use.store(false, std::memory_order_relaxed);
    held_bytes_.store(held_bytes() - counted(held.memory), std::memory_order_relaxed);
    blocks_.remove(held);
    return held.memory;
  }

  block* evict_from(bin& at, const stream_state& stream, const request* wanted, int& busy) noexcept
  {
    // Its stream's thread may hold the lock for long, in a driver call that waits for room in the stream's queue.
    const std::unique_lock lock{at.mutex, std::try_to_lock};
    const std::uint64_t key = at.key.load(std::memory_order_relaxed);
    if (!lock || key == 0 || (wanted != nullptr && !suits(bin::size_class_in(key), wanted->bytes()))
        || std::exchange(at.recently_used, false))
    {
      return nullptr;
    }
    if (at.has_unfenced_blocks() && key == bin::key_of(stream.id, bin::size_class_in(key)))
    {
      at.record_fence(stream.handle); // Only now is the stream known to exist.
    }
    block* const victim = at.pop_finished(wanted != nullptr ? wanted->alignment : 1);
    busy += victim == nullptr && at.has_fenced_blocks() ? 1 : 0;
    shrink(at);
    return victim;
  }

  // Takes back the allowance that a locked bin is not using, and removes the bin if it is empty.
  CCCL_ASYNC_DETAIL_SLOW_PATH void shrink(bin& locked) noexcept
  {
    granted_bytes_.fetch_sub(locked.allowance - locked.idle_bytes(), std::memory_order_relaxed);
    locked.allowance = locked.idle_bytes();
    if (locked.allowance != 0 || locked.key.load(std::memory_order_relaxed) == 0)
    {
      return;
    }
    const std::scoped_lock lock{mutex_};
    fenced_bins_.fetch_sub(locked.unfenced_allowance == 0 ? 1 : 0, std::memory_order_relaxed);
    unfenced_bytes_.fetch_sub(locked.unfenced_allowance, std::memory_order_relaxed);
    locked.unfenced_allowance = 0;
    locked.fences_paid        = 0;
    bins_.remove(locked);
  }

  // An unfenced block is stranded if its stream is destroyed, and nothing tells us when that happens. So they get a
  // quarter of the cache, and the price, in fences paid, rises as that fills. Streams that come and go price themselves
  // out, and leave the rest to any that lives longer.
  CCCL_ASYNC_DETAIL_SLOW_PATH void consider_unfencing(bin& locked, std::size_t bytes) noexcept
  {
    constexpr std::size_t largest = std::size_t{4} << 20U; // A call that needs more does not notice a fence.
    constexpr std::size_t least   = 2048; // For the bin's own cost on the host.
    const std::size_t more        = bytes > least ? bytes : least;
    const std::size_t budget      = limit() / 4;
    const std::size_t affordable  = budget - (budget / locked.fences_paid * (least_fences_paid - 1));
    if (bytes <= largest && read(unfenced_bytes_) < affordable && try_add(unfenced_bytes_, more, budget))
    {
      fenced_bins_.fetch_sub(locked.unfenced_allowance == 0 ? 1 : 0, std::memory_order_relaxed);
      locked.unfenced_allowance += more;
      locked.fences_paid = 0;
    }
  }

  counter limit_{0};
  record_table bins_;
  record_table blocks_;

  // Lets one thread at a time change the tables and the two figures after it. It is taken after a bin's lock, and no
  // CUDA call is made under it.
  alignas(64) std::mutex mutex_;
  counter held_bytes_{0};
  counter peak_bytes_{0};

  counter granted_bytes_{0}; // The sum of the bins' allowances, which the limit bounds.
  counter unfenced_bytes_{0}; // The sum of their unfenced allowances.
  counter fenced_bins_{0}; // Those that have none of the latter.
  std::atomic<bin*> hand_{nullptr}; // Evictors that race only look at a bin twice. Release and acquire pass it on.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
