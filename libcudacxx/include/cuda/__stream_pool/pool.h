// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Stream-ordered allocation on one device: a per-stream cache over the driver's memory.

#pragma once

#include <cuda/__cccl_async/stream_state.h>
#include <cuda/__stream_pool/device_memory.h>
#include <cuda/__stream_pool/fence.h>
#include <cuda/__stream_pool/ledger.h>
#include <cuda/__stream_pool/request.h>
#include <cuda/__stream_pool/thread_exit.h>

#include <cstdio>
#include <mutex>
#include <new>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Thread-safe. Holds no pointer to code, since a shared library that created it may be unloaded.
class pool
{
public:
  // Recording a fence costs a twentieth of a small call, so a small block that is reused this often goes without.
  static constexpr unsigned reuses_until_resident = 256;

  // Null on failure, with the reason in `status`.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH static pool* create(int device, cudaError_t& status) noexcept
  {
    const relaxed_capture_scope relaxed;
    device_memory::properties opened;
    status = device_memory::open(device, mode_from_environment(), opened);
    if (status != cudaSuccess)
    {
      return nullptr;
    }
    auto* const created = new (std::nothrow) pool(opened);
    if (created == nullptr)
    {
      const device_memory closed{opened};
      status = cudaErrorMemoryAllocation;
    }
    return created;
  }

  ~pool()
  {
    const relaxed_capture_scope relaxed;
    const block_list busy = release_finished(ledger_.take_idle());
    if (!busy.empty())
    {
      release_after_device(busy);
    }
  }

  pool(const pool&)            = delete;
  pool& operator=(const pool&) = delete;

  [[nodiscard]] const device_memory& memory() const noexcept
  {
    return memory_;
  }

  [[nodiscard]] std::size_t cached_bytes() noexcept
  {
    return ledger_.cache().idle_bytes();
  }

  // The fast path: a block that this stream freed is safe for its next work. Null on a miss.
  [[nodiscard]] void* try_reuse(const stream_state& stream, const request& asked) noexcept
  {
    if (!stream.eager() || asked.count == 0 || !asked.has_valid_alignment())
    {
      return nullptr;
    }
    return ledger_.cache().take(stream.id, asked.bytes(), asked.alignment);
  }

  // The fast path back, for a block from try_reuse on the same stream. If false, the caller still owns the block.
  [[nodiscard]] bool try_return(const stream_state& stream, const void* address) noexcept
  {
    const auto loan = stream.eager() ? ledger_.cache().find_loan(stream.id, address) : stream_cache::loan{};
    if (loan.record == nullptr)
    {
      return false;
    }
    block& freed = *loan.record;
    if (freed.fence != nullptr && !stream.free_is_barrier() && ++freed.reuses == reuses_until_resident)
    {
      try_make_resident(freed, stream.id);
    }
    return (freed.fence == nullptr || place_fence(freed, stream.handle)) && stream_cache::end_loan(loan);
  }

  // Zero bytes give null.
  [[nodiscard]] outcome allocate(const stream_state& stream, const request& asked) noexcept
  {
    void* const reused = try_reuse(stream, asked);
    return reused != nullptr ? outcome{reused} : allocate_new(stream, locate_stream(stream), asked);
  }

  // False if the address is not from this pool.
  [[nodiscard]] bool deallocate(const stream_state& stream, void* address) noexcept
  {
    return try_return(stream, address) || take_back(address, &stream);
  }

  // Allocates past the cache.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH outcome allocate_new(const stream_state& stream,
                                                                 const stream_location& location,
                                                                 const request& asked) noexcept
  {
    if (location.status != cudaSuccess)
    {
      return refuse(refusal::cuda_error, location.status);
    }
    if (location.device != memory_.device())
    {
      return refuse(refusal::other_device);
    }
    if (stream.capturing && !memory_.has_pool() && asked.count != 0)
    {
      return refuse(refusal::capture_without_pools);
    }
    prepare_for_thread_exit(stream);
    const origin source = stream.capturing ? origin::graph : ordinary_source();
    return acquire(asked, source, stream.handle, location.context);
  }

  // Memory that any stream may use at once.
  [[nodiscard]] outcome allocate_sync(const request& asked) noexcept
  {
    const relaxed_capture_scope relaxed;
    runtime::context primary = nullptr;
    cudaError_t status       = runtime::start_primary_context(memory_.device());
    if (status == cudaSuccess)
    {
      status = runtime::primary_context(memory_.device(), primary);
    }
    return status == cudaSuccess ? acquire(asked, origin::cuda_malloc, nullptr, primary)
                                 : refuse(refusal::cuda_error, status);
  }

  // For memory that no work uses any more. False if the address is not from this pool.
  [[nodiscard]] bool deallocate_sync(void* address) noexcept
  {
    return take_back(address, nullptr);
  }

private:
  // The cache gets a small part of the retention, since the driver cannot reclaim it for other allocators.
  CCCL_ASYNC_DETAIL_SLOW_PATH explicit pool(const device_memory::properties& opened) noexcept
      : ledger_(opened.retention() / 8)
      , memory_(opened)
  {}

  [[nodiscard]] origin ordinary_source() const noexcept
  {
    return memory_.has_pool() ? origin::driver_pool : origin::cuda_malloc;
  }

  outcome refuse(refusal reason, cudaError_t status = cudaSuccess) noexcept
  {
    return {nullptr, reason, status, this};
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH outcome acquire(const request& asked, origin source, cudaStream_t stream,
                                              runtime::context context) noexcept
  {
    if (!asked.has_valid_alignment())
    {
      return refuse(refusal::bad_alignment);
    }
    if (asked.bytes() == request::too_large)
    {
      return refuse(refusal::size_overflow);
    }
    if (asked.count == 0)
    {
      return {};
    }
    auto* const fresh = new (std::nothrow) block;
    if (fresh == nullptr)
    {
      return refuse(refusal::cuda_error, cudaErrorMemoryAllocation);
    }

    const relaxed_capture_scope relaxed;
    fresh->source = source;
    if (context == memory_.primary_context() && runtime::context_id(context, fresh->context_id) == cudaSuccess)
    {
      fresh->context = context;
    }
    const cudaError_t status = fill(*fresh, asked, stream, context);
    if (status != cudaSuccess)
    {
      delete fresh;
      return refuse(refusal::cuda_error, status);
    }

    block_list stale;
    forget(ledger_.add(*fresh, stale));
    while (block* const record = stale.pop())
    {
      settle(*record, device_memory::free_now(*record));
    }
    if (const block_list parked = ledger_.take_parked_over_limit(); !parked.empty())
    {
      release_after_device(parked);
    }
    return {fresh->address};
  }

  // Gets the memory. When there is none, gives up all that is idle and tries again, without rounding up.
  CCCL_ASYNC_DETAIL_SLOW_PATH cudaError_t fill(block& fresh, const request& asked, cudaStream_t stream,
                                               runtime::context context) noexcept
  {
    const std::size_t bytes   = asked.bytes();
    const bool may_cache      = fresh.context != nullptr && fresh.source == ordinary_source();
    const std::size_t rounded = may_cache ? ledger_.cache().size_class(bytes) : 0;
    fresh.cacheable           = rounded != 0;

    cudaError_t status = memory_.allocate(fresh, fresh.cacheable ? rounded : bytes, asked.alignment, stream, context);
    if (status == cudaErrorMemoryAllocation && fresh.source != origin::graph && bytes <= memory_.total_bytes())
    {
      const std::scoped_lock lock{recovery_};
      release_after_device(release_finished(ledger_.take_idle()));
      memory_.trim();
      status = memory_.allocate(fresh, bytes, asked.alignment, stream, context);
    }
    if (fresh.source == origin::driver_pool && device_memory::pool_is_unavailable(status))
    {
      fresh.source = origin::cuda_malloc;
      status       = memory_.allocate(fresh, bytes, asked.alignment, stream, context);
    }
    return status;
  }

  // Frees in the order of `stream`, or at once if that is null.
  CCCL_ASYNC_DETAIL_SLOW_PATH bool take_back(void* address, const stream_state* stream) noexcept
  {
    block* freed      = nullptr;
    const auto result = ledger_.remove(address, freed);
    if (result != ledger::lookup::found)
    {
      if (result == ledger::lookup::already_free)
      {
        std::fprintf(stderr, "cccl-async: %p was freed twice. The second free is ignored.\n", address);
      }
      return result == ledger::lookup::already_free;
    }

    const relaxed_capture_scope relaxed;
    if (stream != nullptr)
    {
      prepare_for_thread_exit(*stream);
    }
    if (stream == nullptr || (stream->status != cudaSuccess && freed->source == origin::cuda_malloc))
    {
      settle(*freed, device_memory::free_now(*freed));
    }
    else if (stream->status != cudaSuccess)
    {
      settle(*freed, stream->status);
    }
    else if (stream->capturing && freed->source != origin::graph)
    {
      leave_to_graph(*freed, stream->handle);
    }
    else if (!try_cache(*freed, *stream))
    {
      settle(*freed, device_memory::free_in_order(*freed, stream->handle));
    }
    return true;
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH bool try_cache(block& freed, const stream_state& stream) noexcept
  {
    runtime::context context = nullptr;
    if (!freed.cacheable || runtime::stream_context(stream.handle, context) != cudaSuccess || context != freed.context
        || fate_of(freed) != context_fate::alive)
    {
      return false;
    }
    // Memory from cudaMalloc needs no fence for eviction, since cudaFree waits for its last use.
    if ((freed.source == origin::driver_pool || stream.free_is_barrier()) && !place_fence(freed, stream.handle))
    {
      return false;
    }
    const auto may_evict = [](const block& victim, bool same_stream) {
      return same_stream || victim.source == origin::cuda_malloc || fence_has_passed(victim);
    };
    freed.reuses = 0;
    block_list evicted;
    const bool kept = ledger_.keep(freed, stream.id, may_evict, evicted);
    while (block* const victim = evicted.pop())
    {
      settle(*victim, device_memory::free_in_order(*victim, stream.handle));
    }
    return kept;
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH void try_make_resident(block& lent, unsigned long long stream) noexcept
  {
    if (lent.footprint <= stream_cache::largest_resident && ledger_.make_resident(lent, stream))
    {
      remove_fence(lent);
    }
  }

  // A block from before the capture: the graph cannot free it, but may use it in every launch.
  CCCL_ASYNC_DETAIL_SLOW_PATH void leave_to_graph(block& freed, cudaStream_t stream) noexcept
  {
    const auto let_go = [](void* record) {
      static_cast<block*>(record)->held_by_graph.store(false, std::memory_order_release);
    };
    remove_fence(freed);
    freed.held_by_graph.store(true, std::memory_order_relaxed);
    runtime::notify_after_graph(stream, let_go, &freed); // If this fails, the block is held for good.
    ledger_.park(freed);
  }

  // Releases the blocks that are known to be unused, and returns the rest.
  CCCL_ASYNC_DETAIL_SLOW_PATH block_list release_finished(block_list blocks) noexcept
  {
    block_list busy;
    while (block* const record = blocks.pop())
    {
      const context_fate fate = fate_of(*record);
      if (record->source == origin::cuda_malloc || fate == context_fate::reset
          || (fate == context_fate::alive && fence_has_passed(*record)))
      {
        settle(*record, device_memory::free_now(*record));
      }
      else
      {
        busy.push(*record);
      }
    }
    return busy;
  }

  // The wait also completes the frees that are queued on other streams.
  CCCL_ASYNC_DETAIL_SLOW_PATH void release_after_device(block_list blocks) noexcept
  {
    const bool drained = memory_.wait_for_device();
    while (block* const record = blocks.pop())
    {
      settle(*record, drained && record->context != nullptr ? device_memory::free_now(*record) : cudaErrorNotReady);
    }
  }

  // Ends the record of a block that was freed, and parks one that could not be. A graph's memory is the graph's to
  // release.
  CCCL_ASYNC_DETAIL_SLOW_PATH void settle(block& record, cudaError_t free_status) noexcept
  {
    if (free_status == cudaSuccess || record.source == origin::graph)
    {
      forget(&record);
      return;
    }
    remove_fence(record);
    ++record.failed_frees;
    ledger_.park(record);
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH static void forget(block* record) noexcept
  {
    if (record != nullptr)
    {
      remove_fence(*record);
      delete record;
    }
  }

  ledger ledger_;
  device_memory memory_;
  std::mutex recovery_; // Keeps a thread from giving up while another still holds the idle blocks.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
