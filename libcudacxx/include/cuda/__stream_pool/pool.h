// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Stream-ordered allocation on one device: a per-stream cache over the driver's memory.

#pragma once

#include <cuda/__cccl_async/stream_state.h>
#include <cuda/__stream_pool/reclaimer.h>
#include <cuda/__stream_pool/settings.h>
#include <cuda/__stream_pool/supplier.h>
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

  CCCL_ASYNC_DETAIL_SLOW_PATH ~pool()
  {
    const relaxed_capture_scope relaxed;
    if (const block_list busy = reclaimer_.release_finished(); !busy.empty())
    {
      reclaimer_.release_after_device(busy);
    }
  }

  pool(const pool&)            = delete;
  pool& operator=(const pool&) = delete;

  [[nodiscard]] const device_memory& memory() const noexcept
  {
    return memory_;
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
    prepare_for_thread_exit(stream);
    return acquire(asked, &stream, location.context);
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
    return status == cudaSuccess ? acquire(asked, nullptr, primary) : refuse(refusal::cuda_error, status);
  }

  // For memory that no work uses any more. False if the address is not from this pool.
  [[nodiscard]] bool deallocate_sync(void* address) noexcept
  {
    return take_back(address, nullptr);
  }

  // For memory that was allocated before `home` was reset. Its stream is gone, and its address may be another block's.
  CCCL_ASYNC_DETAIL_SLOW_PATH void deallocate_after_reset(void* address, const context_stamp& home) noexcept
  {
    if (block* const lost = ledger_.remove_lost(address, home))
    {
      const relaxed_capture_scope relaxed;
      // Only a driver pool's memory outlasts a reset.
      lost->source == origin::driver_pool ? reclaimer_.release_now(*lost) : reclaimer_.settle(*lost, cudaSuccess);
    }
  }

private:
  friend class pool_control;

  pool(int device, std::size_t total_bytes, cudaMemPool_t wrapped) noexcept
      : memory_(device, total_bytes, wrapped)
  {}

  // Changes nothing on failure. The caller holds `control_`, or is alone.
  CCCL_ASYNC_DETAIL_SLOW_PATH cudaError_t apply(const pool_settings& wanted, bool choose_path) noexcept
  {
    memory_.log.on.store(wanted.logging, std::memory_order_relaxed);
    const cudaError_t status = choose_path ? memory_.choose_path(wanted.fallback, wanted.retention)
                                           : memory_.pooled().set_retention(wanted.retention);
    if (status == cudaSuccess)
    {
      settings_ = wanted;
      ledger_.set_cache_limit(wanted.cache_bytes());
      supplier_.strict.store(wanted.strict, std::memory_order_relaxed);
    }
    memory_.log.on.store(settings_.logging, std::memory_order_relaxed);
    return status;
  }

  outcome refuse(refusal reason, cudaError_t status = cudaSuccess) noexcept
  {
    return {nullptr, reason, status, this};
  }

  CCCL_ASYNC_DETAIL_WRAPPER outcome acquire(const request& asked, const stream_state* stream,
                                            runtime::context context) noexcept
  {
    outcome result    = supplier_.acquire(asked, stream, context);
    result.refused_by = this;
    return result;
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
      reclaimer_.release_now(*freed);
    }
    else if (stream->status != cudaSuccess)
    {
      reclaimer_.settle(*freed, stream->status);
    }
    else if (stream->capturing && freed->source != origin::graph)
    {
      reclaimer_.leave_to_graph(*freed, stream->handle);
    }
    else if (!try_cache(*freed, *stream))
    {
      reclaimer_.release_in_order(*freed, *stream);
    }
    return true;
  }

  CCCL_ASYNC_DETAIL_WRAPPER bool try_cache(block& freed, const stream_state& stream) noexcept
  {
    runtime::context context = nullptr;
    if (!freed.cacheable || runtime::stream_context(stream.handle, context) != cudaSuccess
        || context != freed.home.context || freed.home.fate() != context_fate::alive
        || !place_fence(freed, stream.handle))
    {
      return false;
    }
    // cudaFree waits for a block's last use by itself.
    const auto may_evict = [](const block& victim, bool same_stream) {
      return same_stream || victim.source == origin::cuda_malloc || fence_has_passed(victim);
    };
    freed.reuses      = 0;
    freed.last_stream = stream.id;
    block_list evicted;
    const bool kept = ledger_.keep(freed, stream.id, may_evict, evicted);
    while (block* const victim = evicted.pop())
    {
      // Only this stream's own blocks, and those from cudaMalloc, were evicted while busy.
      victim->last_stream == stream.id ? reclaimer_.release_in_order(*victim, stream) : reclaimer_.release_now(*victim);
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

  ledger ledger_;
  device_memory memory_;
  reclaimer reclaimer_{ledger_, memory_};
  supplier supplier_{ledger_, memory_};
  std::mutex control_; // Guards `settings_`, and lets one thread at a time change them.
  pool_settings settings_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
