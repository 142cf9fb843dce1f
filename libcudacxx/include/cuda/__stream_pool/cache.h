// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Knows the blocks that are with users or in bins, and keeps the bins within a limit by evicting.

#pragma once

#include <cuda/__cccl_async/stream_state.h>
#include <cuda/__stream_pool/bin_ring.h>

#include <array>
#include <memory>
#include <mutex>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Thread-safe. A block that a function here returns is in no bin, and is the caller's.
class cache
{
public:
  // Besides those that may hold unfenced blocks. Each costs the host an event.
  static constexpr std::size_t most_bins = 4096;

  // A bin records at least this many fences before it may leave them out for one more block.
  static constexpr std::size_t least_fences = 256;

  // Blocks of more than `large` bytes may be padded to begin at a page.
  static constexpr std::size_t large = std::size_t{16} << 20U;
  static constexpr std::size_t page  = 4096;

  cache() = default;

  // `evict_all` must have come first, for the fences.
  ~cache()
  {
    bins_.delete_records<bin>();
    blocks_.delete_records<block>();
  }

  cache(const cache&)            = delete;
  cache& operator=(const cache&) = delete;

  // The warm allocation: the smallest suitable block that the stream has freed, or null. It locks only its own bins.
  [[nodiscard]] CCCL_ASYNC_DETAIL_WARM_PATH void* take(unsigned long long stream_id, std::size_t bytes,
                                                       std::size_t alignment) noexcept
  {
    if (!CCCL_ASYNC_DETAIL_MOSTLY(may_hold(bytes)))
    {
      return nullptr;
    }
    const std::uint64_t key = bin::key_of(stream_id, size_class_of(bytes));
    void* const reused      = take_from(try_lock_bin(bins_.glance(key), key), alignment);
    return CCCL_ASYNC_DETAIL_MOSTLY(reused) ? reused : take_any(stream_id, bytes, alignment);
  }

  // The warm free, into a bin that has the allowance. If false, the caller still holds the block.
  [[nodiscard]] CCCL_ASYNC_DETAIL_WARM_PATH bool put(block& freed, const stream_state& stream) noexcept
  {
    const std::uint64_t key = bin::key_of(stream.id, freed.size_class);
    if (CCCL_ASYNC_DETAIL_MOSTLY(has_key(freed.last_bin, key)))
    {
      const locked_bin own = try_lock_bin(freed.last_bin, key);
      if (CCCL_ASYNC_DETAIL_MOSTLY(own && freed.memory.lender == lender() && own->try_push_unfenced(freed)))
      {
        return true;
      }
    }
    return put_in_any_way(freed, stream, key);
  }

  // Null unless the address is that of a block, in use or not.
  [[nodiscard]] block* find(const void* address) const noexcept
  {
    return static_cast<block*>(blocks_.find(reinterpret_cast<std::uintptr_t>(address)));
  }

  // Has no base unless the address is that of a block.
  [[nodiscard]] allocation memory_at(const void* address) noexcept
  {
    const std::scoped_lock lock{mutex_};
    const block* const found = find(address);
    return found != nullptr ? found->memory : allocation{};
  }

  // 0 if the size is too large to cache.
  [[nodiscard]] unsigned class_for(std::size_t bytes) const noexcept
  {
    return may_hold(bytes) ? size_class_of(bytes) : 0;
  }

  // Makes a block of new memory, in use. False if the host is out of memory.
  //
  // A block in use may have the address already, if its memory went back to the driver without us, as in a reset. That
  // one is removed, and its memory put in `lost`. No idle one has: the pool empties the cache first after a reset.
  [[nodiscard]] bool add(void* address, const allocation& memory, unsigned size_class, allocation& lost) noexcept
  {
    const std::scoped_lock lock{mutex_};
    if (block* const earlier = find(address); earlier != nullptr && earlier->in_use.load(std::memory_order_relaxed))
    {
      lost = erase(*earlier);
    }
    auto* const added = blocks_.add<block>(reinterpret_cast<std::uintptr_t>(address));
    if (added == nullptr)
    {
      return false;
    }
    added->memory     = memory;
    added->size_class = static_cast<unsigned char>(size_class);
    added->zeroed     = zeroed_half::neither;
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
    // Memory that a driver pool gave to another context outlasts the reset, and so has kept its address.
    const bool is_lost = lost != nullptr && lost->in_use.load(std::memory_order_relaxed)
                         && (lost->memory.home.context == home.context ? lost->memory.home.id == home.id
                                                                       : lost->memory.from == origin::driver_pool);
    return is_lost ? erase(*lost) : allocation{};
  }

  // The cold free: raises the allowance of the stream's bin, if the limit has room, and puts the block there. The block
  // and the stream are both of the primary context as it is now.
  [[nodiscard]] bool admit(block& freed, const stream_state& stream) noexcept
  {
    const locked_bin own = bin_with_room_for(freed, stream.id);
    return own != nullptr && own->push(freed, stream.handle);
  }

  // For a finished block that was evicted only to make way for a bin: keeps it for any stream's next miss. False if the
  // limit does not have room for it and `coming` bytes more.
  [[nodiscard]] bool keep_spare(block& finished, std::size_t coming) noexcept
  {
    const locked_bin spares =
      has_room_for(finished.memory.bytes + coming) ? bin_with_room_for(finished, nobody) : locked_bin{};
    if (spares != nullptr)
    {
      spares->push_finished(finished);
    }
    return spares != nullptr;
  }

  struct eviction
  {
    block* victim = nullptr;
    bool finished = false; // If not, it must be freed in the order of the stream that asked.
  };

  // For a cold free, until there is no victim: the limit then has room for `bytes` more, or the rest is busy. It goes
  // round the bins like a clock's hand.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH eviction evict(std::size_t bytes, unsigned long long stream_id) noexcept
  {
    int busy_left   = most_busy;
    int rounds_left = 2; // The first may only clear the marks.
    eviction found;
    for (bin* next = eviction_hand_.load(std::memory_order_acquire);
         found.victim == nullptr && !(has_room_for(bytes) && has_room_for_bin()) && busy_left > 0;)
    {
      bin* const at = next == nullptr && rounds_left-- > 0 ? first_bin() : next;
      if (at == nullptr)
      {
        break;
      }
      if (!holds_spares(at->key.load(std::memory_order_relaxed)) || !has_room_for(bytes))
      {
        found = look_at(*at, stream_id, nullptr, busy_left);
      }
      next = found.victim != nullptr && at->idle_bytes() != 0 ? at : after(*at);
      eviction_hand_.store(next, std::memory_order_release);
    }
    return found;
  }

  // For a miss: a spare that suits. Failing that, a new block would only push an old one out of a full cache, so
  // another stream's finished one serves instead. Null if the cache has room for a new one, or none is found. The
  // search must be short: one that lasted until a busy block finished would make the streams take turns.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH block* hand_over(const request& asked, const stream_state& stream) noexcept
  {
    const unsigned smallest = size_class_of(asked.bytes());
    int busy_left           = most_busy;
    block* reused           = nullptr;
    for (unsigned size_class = smallest; reused == nullptr && suits(size_class, asked.bytes()); ++size_class)
    {
      reused         = take_spare(size_class, asked.alignment);
      bin_ring& ring = rings_[size_class];
      for (std::size_t looks = 0;
           reused == nullptr && looks < 2 * ring.size() && busy_left > 0 && !has_room_for(bytes_in(smallest)); ++looks)
      {
        bin* const at = ring.next();
        reused        = at != nullptr ? look_at(*at, 0, &asked, busy_left).victim : nullptr;
      }
    }
    if (reused != nullptr)
    {
      reused->zeroed = stream.is_for_scratch() ? reused->zeroed : zeroed_half::neither;
      reused->in_use.store(true, std::memory_order_relaxed);
    }
    return reused;
  }

  // Lists of blocks, linked by `below`.
  struct emptied
  {
    block* finished = nullptr;
    block* busy     = nullptr;
  };

  // Evicts the blocks that are known to be finished. If the caller `may_wait`, it gets all the others too.
  [[nodiscard]] emptied evict_all(bool may_wait) noexcept
  {
    emptied out;
    for (bin* each = first_bin(); each != nullptr; each = after(*each))
    {
      std::unique_lock lock{each->mutex, std::defer_lock};
      if (!acquire(lock, may_wait))
      {
        continue;
      }
      while (block* const finished = each->pop_finished(1))
      {
        finished->below = std::exchange(out.finished, finished);
      }
      const bool was_reset = each->idle_bytes() != 0 && each->was_reset();
      while (block* const rest = may_wait || was_reset ? each->pop(1) : nullptr)
      {
        rest->below = std::exchange(was_reset ? out.finished : out.busy, rest);
      }
      shrink(*each);
      each->drop_fence_if_empty();
    }
    return out;
  }

  // Evicts nothing. Large blocks that would just fill it fit with their padding too.
  void set_limit(std::size_t bytes) noexcept
  {
    limit_.store(bytes + (bytes / large * page), std::memory_order_relaxed);
  }

  // Bins take only this upstream's blocks, or with null only the driver's. An `evict_all` afterwards leaves no other:
  // a free that saw the earlier one did so under the lock of a bin that was already in the table.
  [[nodiscard]] upstream* exchange_lender(upstream* next) noexcept
  {
    const std::scoped_lock lock{mutex_};
    return lender_.exchange(next, std::memory_order_relaxed);
  }

  [[nodiscard]] upstream* lender() const noexcept
  {
    return lender_.load(std::memory_order_relaxed);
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

  static constexpr int most_busy = 8; // Of the bins that a search finds busy. Each costs a driver call.

  // The stream id of the bins of spares. There is at most one for each size class, so they are never refused.
  static constexpr unsigned long long nobody = stream_state::scratch_bit - 1;

  struct unlock_bin
  {
    void operator()(bin* locked) const noexcept
    {
      locked->mutex.unlock();
    }
  };

  // Owns the bin's lock, not the bin.
  using locked_bin = std::unique_ptr<bin, unlock_bin>;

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

  static bool holds_spares(std::uint64_t key) noexcept
  {
    return key == bin::key_of(nobody, bin::size_class_in(key));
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

  static bool has_key(const record* found, std::uint64_t key) noexcept
  {
    return found != nullptr && found->key.load(std::memory_order_relaxed) == key;
  }

  // Null if none was found, it is locked, or its record has gone to another key since.
  [[nodiscard]] static locked_bin try_lock_bin(record* found, std::uint64_t key) noexcept
  {
    auto* const candidate = static_cast<bin*>(found);
    if (!CCCL_ASYNC_DETAIL_MOSTLY(candidate != nullptr && candidate->mutex.try_lock()))
    {
      return nullptr;
    }
    locked_bin locked{candidate};
    return CCCL_ASYNC_DETAIL_MOSTLY(has_key(found, key)) ? std::move(locked) : nullptr;
  }

  // Waits for the lock, but only while the record has the key: its next stream may hold the lock for long.
  [[nodiscard]] static locked_bin lock_bin(record* found, std::uint64_t key) noexcept
  {
    for (; has_key(found, key); std::this_thread::yield())
    {
      if (locked_bin locked = try_lock_bin(found, key))
      {
        return locked;
      }
    }
    return nullptr;
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_WARM_PATH static void* take_from(locked_bin own, std::size_t alignment) noexcept
  {
    block* const reused = CCCL_ASYNC_DETAIL_MOSTLY(own) ? own->pop(alignment) : nullptr;
    if (!CCCL_ASYNC_DETAIL_MOSTLY(reused))
    {
      return nullptr;
    }
    own->count_hit();
    reused->in_use.store(true, std::memory_order_relaxed);
    return reused->address();
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_SECOND_TRY void* take_any(unsigned long long stream_id, std::size_t bytes,
                                                            std::size_t alignment) noexcept
  {
    void* reused = nullptr;
    for (unsigned size_class = size_class_of(bytes); reused == nullptr && suits(size_class, bytes); ++size_class)
    {
      const std::uint64_t key = bin::key_of(stream_id, size_class);
      reused                  = take_from(lock_bin(bins_.find(key), key), alignment);
    }
    return reused;
  }

  [[nodiscard]] CCCL_ASYNC_DETAIL_SECOND_TRY bool put_in_any_way(block& freed, const stream_state& stream,
                                                                 std::uint64_t key) noexcept
  {
    freed.last_bin       = has_key(freed.last_bin, key) ? freed.last_bin : bins_.find(key);
    const locked_bin own = lock_bin(freed.last_bin, key);
    if (!own || freed.memory.lender != lender() || !own->push(freed, stream.handle))
    {
      return false;
    }
    if (own->fences_recorded >= least_fences && !stream.free_is_barrier())
    {
      try_raise_unfenced_allowance(*own, freed.memory.bytes);
    }
    return true;
  }

  // Null if there can be no more bins.
  record* find_or_add_bin(std::uint64_t key) noexcept
  {
    const std::scoped_lock lock{mutex_};
    record* const found = bins_.find(key);
    bin* const added    = found == nullptr && (has_room_for_bin() || holds_spares(key)) ? bins_.add<bin>(key) : nullptr;
    if (added == nullptr)
    {
      return found;
    }
    plain_bins_.fetch_add(1, std::memory_order_relaxed);
    rings_[bin::size_class_in(key)].add(*added);
    return added;
  }

  // Raises the bin's allowance by the block's size. Null if a bound forbids that.
  [[nodiscard]] locked_bin bin_with_room_for(const block& idle, unsigned long long stream_id) noexcept
  {
    const std::uint64_t key = bin::key_of(stream_id, idle.size_class);
    locked_bin found        = lock_bin(find_or_add_bin(key), key);
    if (found == nullptr || idle.memory.lender != lender() || !try_add(granted_bytes_, idle.memory.bytes, limit()))
    {
      return {};
    }
    found->allowance += idle.memory.bytes;
    found->set_home(idle.memory.home);
    return found;
  }

  [[nodiscard]] block* take_spare(unsigned size_class, std::size_t alignment) noexcept
  {
    const std::uint64_t key = bin::key_of(nobody, size_class);
    const locked_bin spares = lock_bin(bins_.find(key), key);
    block* const taken      = spares != nullptr ? spares->pop(alignment) : nullptr;
    if (taken != nullptr)
    {
      shrink(*spares);
    }
    return taken;
  }

  [[nodiscard]] bool may_hold(std::size_t bytes) const noexcept
  {
    return bytes <= limit() / 4;
  }

  [[nodiscard]] bool has_room_for(std::size_t bytes) const noexcept
  {
    return granted_bytes() + bytes <= limit();
  }

  [[nodiscard]] bool has_room_for_bin() const noexcept
  {
    return read(plain_bins_) < most_bins;
  }

  // The caller holds `mutex_`.
  CCCL_ASYNC_DETAIL_SLOW_PATH allocation erase(block& held) noexcept
  {
    held.in_use.store(false, std::memory_order_relaxed);
    held_bytes_.store(held_bytes() - counted(held.memory), std::memory_order_relaxed);
    blocks_.remove(held);
    return held.memory;
  }

  // Passes over a bin that is locked, or was used since the last look. If `wanted` is given, only a finished block that
  // suits will do.
  CCCL_ASYNC_DETAIL_SLOW_PATH eviction look_at(bin& at, unsigned long long stream_id, const request* wanted,
                                               int& busy_left) noexcept
  {
    const std::uint64_t key   = at.key.load(std::memory_order_relaxed);
    const unsigned size_class = bin::size_class_in(key);
    if (key == 0 || (wanted != nullptr && !suits(size_class, wanted->bytes())))
    {
      return {};
    }
    const std::unique_lock lock{at.mutex, std::try_to_lock};
    if (!lock || at.key.load(std::memory_order_relaxed) != key || std::exchange(at.recently_used, false))
    {
      return {};
    }
    const bool in_own_order = wanted == nullptr && key == bin::key_of(stream_id, size_class);
    block* const victim     = in_own_order ? at.pop(1) : at.pop_finished(wanted != nullptr ? wanted->alignment : 1);
    busy_left -= victim == nullptr && at.has_fenced_blocks() ? 1 : 0;
    shrink(at);
    return {victim, !in_own_order};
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
    plain_bins_.fetch_sub(locked.unfenced_allowance == 0 ? 1 : 0, std::memory_order_relaxed);
    unfenced_granted_.fetch_sub(locked.unfenced_allowance, std::memory_order_relaxed);
    locked.unfenced_allowance = 0;
    locked.fences_recorded    = 0;
    rings_[bin::size_class_in(locked.key.load(std::memory_order_relaxed))].remove(locked);
    bins_.remove(locked);
  }

  // Nothing tells us when a stream is destroyed, so any unfenced block may end up stranded. They get a quarter of the
  // limit. Once half of that is granted, the fences that a bin must record first double as the rest halves. So streams
  // that come and go price themselves out, and leave room for any that lives longer.
  CCCL_ASYNC_DETAIL_SLOW_PATH void try_raise_unfenced_allowance(bin& locked, std::size_t bytes) noexcept
  {
    constexpr std::size_t largest = std::size_t{4} << 20U; // A call that needs more does not notice a fence.
    constexpr std::size_t least   = 2048; // For the bin's own cost on the host.
    const std::size_t more        = bytes > least ? bytes : least;
    const std::size_t budget      = limit() / 4;
    const std::size_t affordable  = budget - (budget / locked.fences_recorded * (least_fences / 2));
    if (bytes <= largest && read(unfenced_granted_) < affordable && try_add(unfenced_granted_, more, budget))
    {
      plain_bins_.fetch_sub(locked.unfenced_allowance == 0 ? 1 : 0, std::memory_order_relaxed);
      locked.unfenced_allowance += more;
      locked.fences_recorded = 0;
    }
  }

  counter limit_{0};
  std::atomic<upstream*> lender_{nullptr}; // Relaxed: the locks order it, and it is only compared here.
  record_table bins_;
  record_table blocks_;

  // Lets one thread at a time change the tables and the two figures after it. It is taken after a bin's lock, and no
  // CUDA call is made under it.
  alignas(64) std::mutex mutex_;
  counter held_bytes_{0};
  counter peak_bytes_{0};

  counter granted_bytes_{0}; // The sum of the bins' allowances, which the limit bounds.
  counter unfenced_granted_{0}; // The sum of their unfenced allowances.
  counter plain_bins_{0}; // Those with no unfenced allowance, which `most_bins` bounds.

  // Where the last eviction ended. Evictions that race only look at a bin twice. Release and acquire pass the bin on.
  std::atomic<bin*> eviction_hand_{nullptr};
  std::array<bin_ring, 256> rings_; // By size class.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
