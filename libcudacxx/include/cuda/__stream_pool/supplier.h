// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Finds a block for a request that the cache could not serve.

#pragma once

#include <cuda/__stream_pool/reclaimer.h>

#include <atomic>
#include <mutex>
#include <new>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Thread-safe.
class supplier
{
public:
  CCCL_ASYNC_DETAIL_WRAPPER supplier(ledger& books, device_memory& memory) noexcept
      : ledger_(books)
      , memory_(memory)
      , reclaimer_(books, memory)
  {}

  // Allocates in the order of `stream`, or for any stream if that is null.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH outcome acquire(const request& asked, const stream_state* stream,
                                                            runtime::context context) noexcept
  {
    if (asked.flaw() != refusal::none || asked.count == 0)
    {
      return {nullptr, asked.flaw()};
    }
    const order placed{asked, stream, context, memory_.uses_pool(),
                       stream != nullptr && strict.load(std::memory_order_relaxed)};
    if (placed.source() == origin::graph && !placed.pooled)
    {
      return {nullptr, refusal::capture_without_pools};
    }
    misses.fetch_add(placed.eager() ? 1 : 0, std::memory_order_relaxed);

    const relaxed_capture_scope relaxed;
    if (ledger_.has_backlog())
    {
      if (placed.strict)
      {
        return {nullptr, refusal::strict_backlog};
      }
      reclaimer_.release_after_device(ledger_.take_backlog());
    }
    return supply(placed);
  }

  // Relaxed: these publish nothing.
  std::atomic<bool> strict{false};
  std::atomic<std::size_t> misses{0};
  std::atomic<std::size_t> fallbacks{0};

  std::mutex recovery; // Keeps a thread from giving up while another still holds the idle blocks.

private:
  // A request, with the settings as they were when it came.
  struct order
  {
    request asked;
    const stream_state* stream;
    runtime::context context;
    bool pooled;
    bool strict;

    [[nodiscard]] CCCL_ASYNC_DETAIL_WRAPPER bool eager() const noexcept
    {
      return stream != nullptr && !stream->capturing;
    }

    [[nodiscard]] CCCL_ASYNC_DETAIL_WRAPPER origin source() const noexcept
    {
      if (stream != nullptr && stream->capturing)
      {
        return origin::graph;
      }
      return stream != nullptr && pooled ? origin::driver_pool : origin::cuda_malloc;
    }
  };

  CCCL_ASYNC_DETAIL_WRAPPER outcome supply(const order& placed) noexcept
  {
    const bool in_primary     = placed.context == memory_.primary_context();
    const context_stamp home  = context_stamp::of(in_primary ? placed.context : nullptr);
    const bool may_cache      = home.context != nullptr && (placed.eager() || !placed.pooled);
    const std::size_t rounded = may_cache ? ledger_.cache().size_class(placed.asked.bytes()) : 0;

    // A new block would only push an old one out of a full cache, so an old one that is finished serves instead.
    const auto is_finished = [](const block& idle, bool /*same_stream*/) { return fence_has_passed(idle); };
    if (const block* const reused = placed.eager() && rounded != 0
                                      ? ledger_.hand_over(placed.stream->id, placed.asked, rounded, is_finished)
                                      : nullptr)
    {
      const slow_path marked{memory_.log, "reuse of another stream's block", reused->footprint};
      return {reused->address};
    }

    auto* const fresh = new (std::nothrow) block;
    if (fresh == nullptr)
    {
      return {nullptr, refusal::cuda_error, cudaErrorMemoryAllocation};
    }
    fresh->source    = placed.source();
    fresh->home      = home;
    fresh->waitable  = in_primary || (placed.eager() && runtime::is_green(placed.stream->handle));
    fresh->cacheable = rounded != 0;
    if (const outcome filled = fill(*fresh, placed, rounded); !filled.ok())
    {
      delete fresh;
      return filled;
    }
    fallbacks.fetch_add(placed.eager() && fresh->source == origin::cuda_malloc ? 1 : 0, std::memory_order_relaxed);
    return {enter(*fresh)};
  }

  // Gets the memory. When there is none, gives up all that is idle and tries again, without rounding up.
  CCCL_ASYNC_DETAIL_WRAPPER outcome fill(block& fresh, const order& placed, std::size_t rounded) noexcept
  {
    if (placed.strict && fresh.source == origin::cuda_malloc)
    {
      return {nullptr, refusal::strict_fallback};
    }
    const std::size_t bytes = placed.asked.bytes();
    cudaError_t status      = allocate(fresh, placed, rounded != 0 ? rounded : bytes);
    if (status == cudaErrorMemoryAllocation && fresh.source != origin::graph && bytes <= memory_.total_bytes())
    {
      const slow_path marked{memory_.log, "out of memory: giving up idle blocks", bytes};
      if (placed.strict)
      {
        reclaimer_.release_without_waiting();
        memory_.pooled().trim();
        status = allocate(fresh, placed, bytes);
        return status == cudaErrorMemoryAllocation ? outcome{nullptr, refusal::strict_exhausted} : outcome_of(status);
      }
      const std::scoped_lock lock{recovery};
      reclaimer_.release_after_device(reclaimer_.release_finished());
      memory_.pooled().trim();
      status = allocate(fresh, placed, bytes);
    }
    // The owner of a wrapped pool may have capped it, or may export its memory.
    if (fresh.source == origin::driver_pool && device_memory::pool_is_unavailable(status) && !placed.strict
        && !memory_.pooled().is_wrapped())
    {
      fresh.source = origin::cuda_malloc;
      status       = allocate(fresh, placed, bytes);
    }
    return outcome_of(status);
  }

  CCCL_ASYNC_DETAIL_WRAPPER cudaError_t allocate(block& fresh, const order& placed, std::size_t bytes) noexcept
  {
    return memory_.allocate(fresh, bytes, placed.asked.alignment, placed.stream, placed.context);
  }

  CCCL_ASYNC_DETAIL_WRAPPER static outcome outcome_of(cudaError_t status) noexcept
  {
    return {nullptr, status == cudaSuccess ? refusal::none : refusal::cuda_error, status};
  }

  CCCL_ASYNC_DETAIL_WRAPPER void* enter(block& fresh) noexcept
  {
    block_list stale;
    if (block* const superseded = ledger_.add(fresh, stale))
    {
      reclaimer_.settle(*superseded, cudaSuccess);
    }
    while (block* const record = stale.pop())
    {
      reclaimer_.release_now(*record);
    }
    return fresh.address;
  }

  ledger& ledger_;
  device_memory& memory_;
  reclaimer reclaimer_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
