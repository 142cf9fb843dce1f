// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A miss of a pool that has an upstream. Apart from the pool, so that only a file that sets one compiles it.

#pragma once

#include <cuda/__stream_pool/pool.h>

#include <mutex>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

class upstream_miss
{
public:
  // False if the pool has no upstream after all. Throws what the resource throws.
  static bool supply(pool& of, const request& asked, const stream_state& stream, runtime::context context,
                     outcome& result)
  {
    std::unique_lock lock{of.control_};
    upstream* const current = of.cache_.lender();
    if (current == nullptr)
    {
      return false;
    }
    current->hold();
    lock.unlock();
    result = upstream_miss{of, *current, asked, stream}.borrow(context);
    return true;
  }

  upstream_miss(const upstream_miss&)            = delete;
  upstream_miss& operator=(const upstream_miss&) = delete;

private:
  upstream_miss(pool& of, upstream& held, const request& asked, const stream_state& stream) noexcept
      : pool_(of)
      , lender_(held)
      , asked_(asked)
      , stream_(stream)
      , strict_(of.strict_.load(std::memory_order_relaxed))
  {
    fresh_.from   = stream.capturing ? origin::graph : origin::upstream;
    fresh_.lender = &held;
  }

  ~upstream_miss()
  {
    lender_.let_go();
  }

  outcome borrow(runtime::context context)
  {
    if (upstream::is_serving(pool_.source_.upstreams))
    {
      return {nullptr, refusal::circular_upstream};
    }
    if (const outcome early = look_before_asking(context); early.is_settled())
    {
      return early;
    }
    if (!lender_.is_stream_ordered() && (strict_ || stream_.capturing))
    {
      return {nullptr, refusal::synchronous_upstream};
    }
    // On a capturing stream CUDA's checks stay, since they may be all that keeps an unfit resource out of the graph.
    const relaxed_capture_scope relaxed{!stream_.capturing};
    if (stream_.capturing || !try_then_make_room())
    {
      size_class_ = 0;
      ask(asked_.bytes());
    }
    if (const refusal flaw = flaw_of_block(); flaw != refusal::none)
    {
      if (fresh_.base != nullptr)
      {
        lender_.deallocate(stream_.handle, fresh_);
      }
      return {nullptr, flaw};
    }
    const relaxed_capture_scope for_our_own_calls;
    pool_.source_.note_loan(fresh_);
    return pool_.enter(fresh_, size_class_, asked_, &stream_);
  }

  outcome look_before_asking(runtime::context context) noexcept
  {
    const relaxed_capture_scope relaxed;
    return pool_.look_before_asking(fresh_, size_class_, asked_, &stream_, context, strict_);
  }

  void ask(std::size_t bytes)
  {
    fresh_.bytes = padded_for(bytes, asked_.alignment);
    const source::slow_path marked{pool_.source_, "allocation from the upstream", fresh_.bytes};
    fresh_.base = lender_.allocate(stream_.handle, fresh_.bytes);
  }

  // Any exception counts as a lack of memory, since not all resources say so with std::bad_alloc. The caller sees
  // that of the second try.
  bool try_then_make_room() noexcept
  {
    const bool was_clean = !runtime::has_unreported_error();
    CCCL_ASYNC_DETAIL_TRY
    {
      ask(size_class_ != 0 ? bytes_in(size_class_) : asked_.bytes());
    }
    CCCL_ASYNC_DETAIL_CATCH_ALL {} // NOLINT(bugprone-empty-catch)
    if (fresh_.base == nullptr)
    {
      if (was_clean)
      {
        runtime::forget_error(); // Or the algorithm would report it, though the second try succeeds.
      }
      pool_.make_room(asked_, strict_);
    }
    return fresh_.base != nullptr;
  }

  [[nodiscard]] refusal flaw_of_block() const noexcept
  {
    if (fresh_.base == nullptr || aligned_up(fresh_.base, driver_alignment) != fresh_.base)
    {
      return refusal::unfit_upstream;
    }
    // Blocks are found by their address, so two cannot share one.
    const allocation ours = pool_.cache_.memory_at(fresh_.base);
    return ours.base != nullptr && ours.home.fate() != context_fate::reset ? refusal::circular_upstream : refusal::none;
  }

  pool& pool_;
  upstream& lender_;
  const request& asked_;
  const stream_state& stream_;
  bool strict_;
  allocation fresh_;
  unsigned size_class_ = 0;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
