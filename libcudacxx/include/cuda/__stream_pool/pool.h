// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Stream-ordered allocation on one device. A block is with its user, in one bin of the cache, or with the source,
// which gives it to the driver as soon as it safely can.

#pragma once

#include <cuda/__stream_pool/cache.h>
#include <cuda/__stream_pool/source.h>
#include <cuda/__stream_pool/vector_cache.h>

#include <memory>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Thread-safe. A null stream means synchronously: memory that any stream may use at once, or that none uses any more.
//
// It holds no pointer to code unless it has a handler or an upstream, since a shared library that created it may be
// unloaded.
class pool
{
public:
  // Null on failure, with the reason in `status`.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH static pool* create(int device, cudaError_t& status,
                                                                cudaMemPool_t wrapped = nullptr) noexcept
  {
    const relaxed_capture_scope relaxed;
    int supported           = 0;
    std::size_t total_bytes = 0;
    status                  = runtime::supports_pools(device, supported); // Starts the runtime, and checks the number.
    status                  = status == cudaSuccess ? runtime::total_memory(device, total_bytes) : status;
    if (status != cudaSuccess)
    {
      return nullptr;
    }
    pool_settings initial = settings_from_environment(total_bytes);
    initial.fallback      = initial.fallback && wrapped == nullptr;

    auto* const created = new (std::nothrow) pool(device, total_bytes, wrapped);
    status              = created != nullptr ? created->apply(initial, true) : cudaErrorMemoryAllocation;
    if (status != cudaSuccess)
    {
      delete created;
      return nullptr;
    }
    return created;
  }

  // A hit. Null on a miss.
  [[nodiscard]] void* try_reuse(const stream_state& stream, const request& asked) noexcept
  {
    return CCCL_ASYNC_DETAIL_MOSTLY(stream.eager() && asked.count != 0 && asked.has_valid_alignment())
             ? cache_.take(stream.id, asked.bytes(), asked.alignment)
             : nullptr;
  }

  // A warm free. If false, the caller still holds the block.
  [[nodiscard]] bool try_return(const stream_state& stream, const void* address) noexcept
  {
    block* const freed = CCCL_ASYNC_DETAIL_MOSTLY(stream.eager()) ? cache_.find(address) : nullptr;
    return CCCL_ASYNC_DETAIL_MOSTLY(freed != nullptr && freed->in_use.load(std::memory_order_relaxed))
           && cache_.put(*freed, stream);
  }

  // A miss, of a stream that is at `location`. Zero bytes give null. Throws only what the handler or the upstream does.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH outcome allocate_cold(const request& asked, const stream_state* stream,
                                                                  const stream_location& location)
  {
    outcome result{nullptr, location.status != cudaSuccess ? refusal::cuda_error : asked.flaw(), location.status};
    if (location.status == cudaSuccess && location.device != source_.device)
    {
      result.reason = refusal::other_device;
    }
    if (result.ok() && asked.count != 0)
    {
      misses_.fetch_add(stream != nullptr && stream->eager() ? 1 : 0, std::memory_order_relaxed);
      auto* const borrow = stream != nullptr ? ask_upstream_.load(std::memory_order_relaxed) : nullptr;
      if (borrow == nullptr || !borrow(*this, asked, *stream, location.context, result))
      {
        result = supply(asked, stream, location.context);
        if (auto* const ask = ask_handler_.load(std::memory_order_relaxed); ask != nullptr && !result.ok())
        {
          result = ask(*this, result, asked, stream, location.context);
        }
      }
    }
    if (!result.ok())
    {
      add_figures(result);
    }
    return result;
  }

  // Null unless the address is that of a block. Only its holder may use it.
  [[nodiscard]] block* record_of(const void* address) const noexcept
  {
    return cache_.find(address);
  }

  // Whether its record of the address is of memory that a reset has taken.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH bool has_lost(const void* address) noexcept
  {
    const allocation known = cache_.memory_at(address);
    const bool is_mortal   = known.from == origin::cuda_malloc || known.lender != nullptr;
    return known.base == nullptr || (is_mortal && known.home.fate() == context_fate::reset);
  }

  // Whether the driver's pool has idle memory or queued frees beyond the retention.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH bool exceeds_retention() const noexcept
  {
    const std::size_t spare = source_.pooled.spare_bytes();
    return spare != 0
           && spare + cache_.granted_bytes() + vectors_.idle_bytes() > retention_.load(std::memory_order_relaxed);
  }

  void deallocate(void* address, const stream_state* stream) noexcept
  {
    if (stream == nullptr || !try_return(*stream, address))
    {
      deallocate_cold(address, stream);
    }
  }

  // Any free that is not warm.
  CCCL_ASYNC_DETAIL_SLOW_PATH void deallocate_cold(void* address, const stream_state* stream) noexcept
  {
    block* const freed = cache_.find(address);
    if (freed == nullptr || !freed->in_use.load(std::memory_order_relaxed))
    {
      std::fprintf(stderr, "cccl-async: %p %s on device %d. The free is ignored.\n", address,
                   freed == nullptr ? "is not in use from this pool" : "was freed twice", source_.device);
      return;
    }
    const relaxed_capture_scope relaxed;
    if (stream == nullptr || !stream->eager() || !try_cache(*freed, *stream))
    {
      source_.release(cache_.remove(*freed), stream);
    }
    static_cast<void>(bound_idle_memory());
  }

private:
  friend class pool_control;
  friend class upstream_miss;
  friend class vector_memory;
  friend class zero_request;

  pool(int device, std::size_t total_bytes, cudaMemPool_t wrapped) noexcept
      : source_(device, total_bytes, wrapped)
  {}

  CCCL_ASYNC_DETAIL_SLOW_PATH outcome supply(const request& asked, const stream_state* stream,
                                             runtime::context context) noexcept
  {
    const relaxed_capture_scope relaxed;
    const bool strict = stream != nullptr && strict_.load(std::memory_order_relaxed);
    const bool pooled = is_pooled(path_.load(std::memory_order_acquire));
    const bool eager  = stream != nullptr && stream->eager();
    const bool graph  = stream != nullptr && stream->capturing;
    if (graph && !pooled)
    {
      return {nullptr, refusal::capture_without_pools};
    }
    allocation fresh;
    fresh.from          = graph ? origin::graph : origin::cuda_malloc;
    fresh.from          = eager && pooled ? origin::driver_pool : fresh.from;
    unsigned size_class = 0;
    if (const outcome early = look_before_asking(fresh, size_class, asked, stream, context, strict); early.is_settled())
    {
      return early;
    }
    if (strict && fresh.from == origin::cuda_malloc)
    {
      return {nullptr, refusal::strict_fallback};
    }
    if (const cudaError_t status = obtain(fresh, size_class, asked, stream, strict); status != cudaSuccess)
    {
      return {nullptr,
              strict && may_free_enough(status, asked, stream) ? refusal::strict_exhausted : refusal::cuda_error,
              status};
    }
    fallbacks_.fetch_add(eager && fresh.from == origin::cuda_malloc ? 1 : 0, std::memory_order_relaxed);
    return enter(fresh, size_class, asked, stream);
  }

  // The first part of any miss, which may settle it. If not, it has set the home of `fresh`, and the size class.
  CCCL_ASYNC_DETAIL_SLOW_PATH outcome look_before_asking(allocation& fresh, unsigned& size_class, const request& asked,
                                                         const stream_state* stream, runtime::context context,
                                                         bool strict) noexcept
  {
    const bool eager = stream != nullptr && stream->eager();
    if (const cudaError_t status = source_.find_home(stream, context, fresh.home); status != cudaSuccess)
    {
      return {nullptr, refusal::cuda_error, status};
    }
    if (eager)
    {
      prepare_for_thread_exit(*stream, context);
    }
    if (!catch_up(fresh.home, strict))
    {
      return {nullptr, refusal::strict_backlog};
    }

    // Beside a driver pool, synchronous memory stays out of the cache: evicting it would wait.
    const bool cacheable = eager || (stream == nullptr && !is_pooled(path_.load(std::memory_order_relaxed)));
    size_class           = cacheable && context == source_.primary_context() ? cache_.class_for(asked.bytes()) : 0;
    if (const block* const reused = eager && size_class != 0 ? cache_.hand_over(asked, *stream) : nullptr)
    {
      const source::slow_path marked{source_, "reuse of another stream's block", reused->memory.bytes};
      return {reused->address()};
    }
    return {};
  }

  // A driver pool puts a large block wherever the small ones have ended. A radix sort is up to 5% slower there than at
  // the start of a page, and a cached block would stay there for good. A wrapped pool's owner may have capped it.
  [[nodiscard]] std::size_t placement(const allocation& fresh, unsigned size_class, const request& asked) const noexcept
  {
    const bool is_moved =
      fresh.from == origin::driver_pool && bytes_in(size_class) > cache::large && !source_.pooled.is_wrapped();
    return is_moved && asked.alignment < cache::page ? cache::page : asked.alignment;
  }

  // The last part: makes a block of the new memory.
  CCCL_ASYNC_DETAIL_SLOW_PATH outcome enter(const allocation& fresh, unsigned size_class, const request& asked,
                                            const stream_state* stream) noexcept
  {
    void* const address = aligned_up(fresh.base, placement(fresh, size_class, asked));
    allocation lost;
    const bool added = cache_.add(address, fresh, size_class, lost);
    source_.write_off(lost);
    if (!added)
    {
      source_.release(fresh, stream);
      return {nullptr, refusal::cuda_error, cudaErrorMemoryAllocation};
    }
    static_cast<void>(bound_idle_memory());
    return {address};
  }

  // Releases what a reset has left, and a backlog that has outgrown the cache. False if that takes a forbidden wait.
  bool catch_up(const context_stamp& home, bool strict) noexcept
  {
    runtime::context primary = source_.primary_context();
    notice_reset(home.context == primary ? home.id : context_stamp::of(primary).id);
    if (!strict && backlog_is_overdue())
    {
      const std::scoped_lock lock{emptying_};
      source_.clear_backlog(backlog_is_overdue()); // Unless the last holder has.
      static_cast<void>(bound_idle_memory());
    }
    return !strict || !backlog_is_overdue();
  }

  // After it, nothing idle is from before the primary context got this id. Does not wait.
  void notice_reset(unsigned long long id) noexcept
  {
    for (; id != primary_id_.load(std::memory_order_acquire); std::this_thread::yield())
    {
      // The lock's holder may be waiting for the device, but has then done this first.
      if (const std::unique_lock lock{emptying_, std::try_to_lock})
      {
        release_if_reset(id);
        break;
      }
    }
  }

  // The same, for a caller that holds `emptying_`.
  CCCL_ASYNC_DETAIL_SLOW_PATH void release_if_reset(unsigned long long id) noexcept
  {
    if (id != primary_id_.load(std::memory_order_relaxed))
    {
      const relaxed_capture_scope relaxed;
      release_vectors();
      release_idle(false);
      primary_id_.store(id, std::memory_order_release);
    }
  }

  [[nodiscard]] bool backlog_is_overdue() const noexcept
  {
    constexpr std::size_t worth_a_wait = std::size_t{2} << 20U; // Even with the cache off.
    const std::size_t urgent           = source_.pending().urgent_bytes();
    return urgent > cache_.limit() && urgent > worth_a_wait;
  }

  // Asks the source. When it has no memory, releases all that is idle and asks again.
  cudaError_t obtain(allocation& fresh, unsigned& size_class, const request& asked, const stream_state* stream,
                     bool strict) noexcept
  {
    cudaError_t status = ask_source(fresh, size_class, asked, stream);
    if (may_free_enough(status, asked, stream))
    {
      make_room(asked, strict);
      status = ask_source(fresh, size_class, asked, stream);
    }
    // The owner of a wrapped pool may have capped it, or may export its memory.
    if (fresh.from == origin::driver_pool && pool_is_unavailable(status) && !strict && !source_.pooled.is_wrapped())
    {
      fresh.from = origin::cuda_malloc;
      status     = ask_source(fresh, size_class, asked, stream);
    }
    return status;
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH void make_room(const request& asked, bool strict) noexcept
  {
    const source::slow_path marked{source_, "out of memory: giving up idle blocks", asked.bytes()};
    std::unique_lock lock{emptying_, std::defer_lock};
    if (acquire(lock, !strict))
    {
      release_idle(!strict);
    }
    source_.trim();
  }

  // If only the exact size can be had, the block is of no class.
  CCCL_ASYNC_DETAIL_SLOW_PATH cudaError_t ask_source(allocation& fresh, unsigned& size_class, const request& asked,
                                                     const stream_state* stream) noexcept
  {
    for (unsigned tried = size_class;; tried = 0)
    {
      fresh.bytes = padded_for(tried != 0 ? bytes_in(tried) : asked.bytes(), placement(fresh, tried, asked));
      const cudaError_t status = source_.allocate(fresh, stream, tried != 0);
      if (status != cudaErrorMemoryAllocation || tried == 0)
      {
        size_class = status == cudaSuccess ? tried : size_class;
        return status;
      }
    }
  }

  // Whether freeing other memory could mend this failure.
  [[nodiscard]] bool may_free_enough(cudaError_t status, const request& asked,
                                     const stream_state* stream) const noexcept
  {
    return status == cudaErrorMemoryAllocation && asked.bytes() <= source_.total_bytes
           && (stream == nullptr || !stream->capturing);
  }

  bool try_cache(block& freed, const stream_state& stream) noexcept
  {
    runtime::context context = nullptr;
    if (runtime::stream_context(stream.handle, context) != cudaSuccess)
    {
      return false;
    }
    prepare_for_thread_exit(stream, context);
    // A block with a class is about a quarter of the limit at most, unless it has padding or the limit has fallen.
    if (freed.size_class == 0 || freed.memory.bytes > cache_.limit() / 2 || context != freed.memory.home.context
        || freed.memory.lender != cache_.lender() || freed.memory.home.fate() != context_fate::alive)
    {
      return false;
    }
    for (cache::eviction out; (out = cache_.evict(freed.memory.bytes, stream.id)).victim != nullptr;)
    {
      if (!out.finished || !cache_.keep_spare(*out.victim, freed.memory.bytes))
      {
        source_.release(cache_.remove(*out.victim), out.finished ? nullptr : &stream);
      }
    }
    return cache_.admit(freed, stream);
  }

  // Gives the driver all of the cache and the backlog, or unless the caller `may_wait` what needs no wait. The caller
  // holds `emptying_`.
  CCCL_ASYNC_DETAIL_SLOW_PATH void release_idle(bool may_wait) noexcept
  {
    empty_cache(may_wait);
    source_.clear_backlog(may_wait);
    static_cast<void>(bound_idle_memory());
  }

  // Gives the source the cache's blocks: all if the caller `may_wait`, and otherwise the finished ones. Any that takes
  // a wait goes to the backlog. The caller holds `emptying_`.
  CCCL_ASYNC_DETAIL_SLOW_PATH void empty_cache(bool may_wait) noexcept
  {
    if (may_wait)
    {
      release_vectors();
    }
    auto [finished, busy] = cache_.evict_all(may_wait);
    while (finished != nullptr)
    {
      const allocation memory = cache_.remove(*std::exchange(finished, finished->below));
      may_wait || memory.from != origin::cuda_malloc ? source_.release(memory, nullptr) : source_.defer(memory);
    }
    while (busy != nullptr)
    {
      source_.defer(cache_.remove(*std::exchange(busy, busy->below)));
    }
  }

  // Waits, unless a reset has taken them. Ends even if other threads go on freeing vectors.
  CCCL_ASYNC_DETAIL_SLOW_PATH void release_vectors() noexcept
  {
    allocation idle;
    for (std::size_t turn = 0; turn <= vector_cache::most_blocks && (idle = vectors_.evict()).base != nullptr; ++turn)
    {
      source_.release(idle, nullptr);
    }
  }

  // The driver's threshold bounds all of a pool's memory, so it is set to the retention plus the bytes in use. Warm
  // calls change those only within the bins' allowances, so all of that counts as idle, which errs towards keeping
  // less. Idle vectors take their part of the retention first. Beside an upstream the driver keeps nothing.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH cudaError_t bound_idle_memory() noexcept
  {
    cudaError_t status = cudaSuccess;
    // Looks again afterwards, in case another thread's newer figure was overwritten.
    for (std::size_t set = 0, turn = 0; status == cudaSuccess; ++turn)
    {
      const std::size_t ours      = source_.pooled.used_bytes();
      const std::size_t granted   = cache_.granted_bytes();
      const std::size_t whole     = cache_.lender() == nullptr ? retention_.load(std::memory_order_relaxed) : 0;
      const std::size_t vectors   = vectors_.idle_bytes();
      const std::size_t retention = whole > vectors ? whole - vectors : 0;
      const std::size_t sum       = retention + (ours > granted ? ours - granted : 0);
      const std::size_t threshold = sum < retention ? SIZE_MAX : sum;
      if (turn != 0 && threshold == set)
      {
        break;
      }
      set    = threshold;
      status = source_.pooled.set_release_threshold(set);
    }
    return status;
  }

  // They are from cudaMalloc, so beside an upstream they would be a second pool. The caller holds `control_`.
  void bound_idle_vectors() noexcept
  {
    vectors_.set_limit(cache_.lender() == nullptr ? settings_.vector_bytes() : 0);
  }

  // Changes nothing on failure. The caller holds `control_`, or is alone.
  CCCL_ASYNC_DETAIL_SLOW_PATH cudaError_t apply(const pool_settings& wanted, bool choose_path) noexcept
  {
    pool_path chosen   = path_.load(std::memory_order_relaxed);
    cudaError_t status = choose_path ? source_.choose_path(wanted.fallback, chosen) : cudaSuccess;
    if (status == cudaSuccess)
    {
      retention_.store(wanted.retention, std::memory_order_relaxed);
      status = bound_idle_memory();
    }
    if (status != cudaSuccess)
    {
      retention_.store(settings_.retention, std::memory_order_relaxed);
      return status;
    }
    settings_ = wanted;
    cache_.set_limit(wanted.cache_bytes());
    bound_idle_vectors();
    strict_.store(wanted.strict, std::memory_order_relaxed);
    source_.logging.store(wanted.logging, std::memory_order_relaxed);
    if (choose_path)
    {
      const source::slow_path marked{source_, explain(chosen)};
      path_.store(chosen, std::memory_order_release);
    }
    return status;
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH void add_figures(outcome& refused) const noexcept
  {
    const relaxed_capture_scope relaxed;
    refused.device         = source_.device;
    refused.reserved_bytes = source_.reserved_bytes();
    if (runtime::context primary = source_.primary_context())
    {
      const context_scope scope{primary};
      if (scope.status() != cudaSuccess || runtime::free_memory(refused.free_bytes) != cudaSuccess)
      {
        refused.free_bytes = outcome::unknown;
      }
    }
  }

  cache cache_;
  vector_cache vectors_; // Empty unless this is a default pool, and the scope has been `all`.
  source source_;
  // One thread at a time empties the cache or the backlog, so that no other fails for lack of memory that is on its way
  // back. It is also held while idle vectors are out being zeroed. Its holder may be waiting for the device, so a
  // strict allocation goes on without it.
  std::mutex emptying_;

  // Guards the next two, and lets one thread at a time change the copies after them. It keeps the cache's lender alive.
  std::mutex control_;
  pool_settings settings_;
  std::shared_ptr<void> handler_; // The application's, for when memory runs out.

  // Release and acquire: whoever sees a path that needs the driver pool sees that pool. The rest are relaxed, since
  // they publish nothing.
  std::atomic<pool_path> path_{pool_path::fallback_requested};
  std::atomic<std::size_t> retention_{0};
  std::atomic<bool> strict_{false};
  // Null without a handler. Its code is compiled only where one is set.
  std::atomic<outcome (*)(pool&, outcome, const request&, const stream_state*, runtime::context)> ask_handler_{nullptr};
  // The same for an upstream.
  std::atomic<bool (*)(pool&, const request&, const stream_state&, runtime::context, outcome&)> ask_upstream_{nullptr};

  std::atomic<unsigned long long> primary_id_{0}; // Release and acquire: the cache has no block of an earlier one.
  std::atomic<std::size_t> misses_{0};
  std::atomic<std::size_t> fallbacks_{0};
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
