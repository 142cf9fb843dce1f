// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Stands in for the base's cudaMalloc and cudaFree while the scope is `all`.
//
// What it hands out is a whole allocation from cudaMalloc, of which it keeps no record: the driver is asked about a
// pointer when that comes back. So the memory exports and is seen by peers, and either end may be CUDA's own call.

#pragma once

#include <cuda/__stream_pool/default_pool.h>
#include <cuda/__stream_pool/scope.h>
#include <cuda/__stream_pool/zero_request.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Thread-safe. Whatever fails here is left to the base, whose own call then gives the base's own error.
class vector_memory
{
public:
  // Null if the caller is to call cudaMalloc. Throws only what the pool's handler throws.
  [[nodiscard]] static void* try_allocate(std::size_t bytes)
  {
    return process_scope::is_all() && bytes != 0 && bytes < request::too_large ? allocate(bytes) : nullptr;
  }

  // False if the caller is to call cudaFree.
  [[nodiscard]] static bool try_deallocate(void* address) noexcept
  {
    return process_scope::is_all() && address != nullptr && deallocate(address);
  }

private:
  using anchor_kind = vector_cache::anchor_kind;

  // The thread's current context, which is where cudaMalloc allocates.
  struct place
  {
    pool* owner = nullptr; // Null on failure.
    context_stamp home;
    bool caches = false; // Only the primary context's memory is kept.
  };

  CCCL_ASYNC_DETAIL_SLOW_PATH static place current_place() noexcept
  {
    place here;
    int device         = -1;
    cudaError_t status = cudaSuccess;
    if (runtime::check_may_allocate() == cudaSuccess && runtime::current_context(here.home.context) == cudaSuccess
        && runtime::context_id(here.home.context, here.home.id) == cudaSuccess
        && runtime::current_device(device) == cudaSuccess)
    {
      here.owner = default_pool(device, status);
    }
    here.caches = here.owner != nullptr && here.home.context == here.owner->source_.primary_context();
    if (here.caches)
    {
      here.owner->notice_reset(here.home.id);
    }
    return here;
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH static void* allocate(std::size_t bytes)
  {
    zero_request* const zeroes = zero_request::claim();
    const place here           = current_place();
    if (here.owner == nullptr)
    {
      return nullptr;
    }
    pool& owner = *here.owner;
    auto [memory, is_zeroed] =
      here.caches ? owner.vectors_.take(bytes, zeroes != nullptr) : vector_cache::idle_block{{bytes, here.home}};
    if (memory.base != nullptr)
    {
      owner.source_.write_off(memory);
      static_cast<void>(owner.bound_idle_memory());
    }
    else if (memory = allocate_anew(owner, memory.bytes); memory.base == nullptr)
    {
      memory = allocate_when_short(here, bytes);
    }
    if (here.caches && memory.base != nullptr)
    {
      owner.vectors_.note_use(memory, bytes, zeroes != nullptr);
      if (zeroes != nullptr)
      {
        zeroes->answer(owner, memory.base, bytes, is_zeroed);
      }
    }
    return memory.base;
  }

  static allocation allocate_anew(pool& owner, std::size_t bytes) noexcept
  {
    const source::slow_path marked{owner.source_, "allocation of a vector with cudaMalloc", bytes};
    void* base = nullptr;
    if (runtime::allocate_sync(base, bytes) != cudaSuccess)
    {
      return {};
    }
    owner.source_.allocations.fetch_add(1, std::memory_order_relaxed);
    return {bytes, {}, base, origin::cuda_malloc};
  }

  // As the pool does for itself, which gives up all that is idle and then asks the handler. Its record is dropped.
  static allocation allocate_when_short(const place& here, std::size_t bytes)
  {
    pool& owner = *here.owner;
    const outcome result =
      owner.allocate_cold({bytes, 1, driver_alignment}, nullptr, {here.home.context, owner.source_.device});
    const allocation memory = result.ok() ? owner.cache_.remove(*owner.cache_.find(result.address)) : allocation{};
    owner.source_.write_off(memory);
    return memory;
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH static bool deallocate(void* address) noexcept
  {
    const place here = current_place();
    if (!here.caches)
    {
      return false;
    }
    pool& owner = *here.owner;
    if (const allocation twice = owner.vectors_.note_free(address); twice.base != nullptr)
    {
      owner.source_.release(twice, nullptr); // So that cudaFree refuses it, as it would have.
      return false;
    }
    const allocation freed{runtime::whole_allocation_at(address, here.home.context), here.home, address,
                           origin::cuda_malloc};
    // Memory that was mapped from another API exports no handle. cudaMalloc's does, if the anchor does.
    if (freed.bytes == 0 || freed.bytes > owner.vectors_.limit() || kind_of(address) != anchor_in(here))
    {
      return false;
    }
    // Programs lean on the wait inside cudaFree, and no other wait for a device spares other threads' captures.
    if (runtime::free_a_token() != cudaSuccess)
    {
      return false;
    }
    owner.source_.adopt(freed);
    for (allocation evicted; evicted.base != address && (evicted = owner.vectors_.put(freed)).base != nullptr;)
    {
      owner.source_.release(evicted, nullptr);
    }
    static_cast<void>(owner.bound_idle_memory());
    return true;
  }

  static anchor_kind kind_of(const void* address) noexcept
  {
    return runtime::exports_handle(address) ? anchor_kind::exports : anchor_kind::does_not_export;
  }

  // The driver carves each token out of a larger piece, which it would map and unmap every time if that held nothing
  // else. So an anchor stays in it.
  static anchor_kind anchor_in(const place& here) noexcept
  {
    pool& owner      = *here.owner;
    anchor_kind kind = owner.vectors_.anchor();
    if (allocation anchor{1, here.home, nullptr, origin::cuda_malloc};
        kind == anchor_kind::none && owner.source_.allocate(anchor, nullptr, false) == cudaSuccess)
    {
      kind = kind_of(anchor.base);
      if (const allocation other = owner.vectors_.exchange_anchor(anchor, kind); other.base != nullptr)
      {
        owner.source_.release(other, nullptr);
      }
    }
    return kind;
  }
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
