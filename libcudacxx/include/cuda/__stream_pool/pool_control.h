// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Trims a pool, changes its settings and reads its statistics. Apart from the pool, so that Thrust need not include it.

#pragma once

#include <cuda/__stream_pool/default_pool.h>
#include <cuda/__stream_pool/statistics.h>

#include <algorithm>
#include <mutex>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Thread-safe, and allowed while any stream is capturing.
class pool_control
{
public:
  explicit pool_control(pool& controlled) noexcept
      : pool_(controlled)
      , context_(running_context(controlled.memory_.device()))
  {}

  // Returns the bytes that went back to the device.
  [[nodiscard]] std::size_t trim() const noexcept
  {
    device_memory& memory = pool_.memory_;
    const slow_path marked{memory.log, "trim"};
    const std::scoped_lock lock{pool_.supplier_.recovery};
    const std::size_t before = memory.reserved_bytes();

    const block_list busy = pool_.reclaimer_.release_finished();
    memory.pooled().trim();
    if (!busy.empty() || memory.pooled().spare_bytes() != 0)
    {
      pool_.reclaimer_.release_after_device(busy);
      memory.pooled().trim();
    }
    memory.pooled().collect_finished_frees(memory.primary_context());
    memory.pooled().trim();
    const std::size_t after = memory.reserved_bytes();
    return before > after ? before - after : 0;
  }

  [[nodiscard]] static pool_settings settings(pool& of) noexcept
  {
    const std::scoped_lock lock{of.control_};
    return of.settings_;
  }

  // Trims if the pool holds idle memory that it now may not. Changes nothing on failure.
  template <class Value>
  [[nodiscard]] cudaError_t change(Value pool_settings::* setting, Value value, bool choose_path) const noexcept
  {
    std::unique_lock lock{pool_.control_};
    const pool_settings before = pool_.settings_;
    pool_settings wanted       = before;
    wanted.*setting            = value;
    const cudaError_t status   = pool_.apply(wanted, choose_path);
    lock.unlock();

    const bool cache_is_over =
      wanted.cache_bytes() < before.cache_bytes() && pool_.ledger_.slotted_bytes() > wanted.cache_bytes();
    const bool pool_is_over = wanted.retention < before.retention && pool_.memory_.pooled().spare_bytes() != 0
                              && pool_.memory_.reserved_bytes() > wanted.retention;
    if (status == cudaSuccess && (cache_is_over || pool_is_over || wanted.fallback != before.fallback))
    {
      static_cast<void>(trim());
    }
    return status;
  }

  // Makes no CUDA call and takes no lock that one is made under, so that stream callbacks may call it.
  [[nodiscard]] static pool_statistics statistics(pool& of) noexcept
  {
    const device_memory& memory         = of.memory_;
    const stream_cache::census cache    = of.ledger_.cache().take_census();
    const std::size_t held              = of.ledger_.held_bytes();
    const resource_router* const router = active_router.load(std::memory_order_acquire);
    const bool is_default               = memory.device() < max_devices && default_pools.find(memory.device()) == &of;

    pool_statistics found;
    found.path                = memory.path();
    found.path_reason         = explain(found.path);
    found.uses_driver_pool    = is_pooled(found.path);
    found.bypassed            = is_default && router != nullptr && router->serves(memory.device());
    found.driver_allocations  = memory.allocations();
    found.cached_bytes        = (std::min) (cache.idle_bytes, held); // Other threads may have freed blocks in between.
    found.in_use_bytes        = held - found.cached_bytes;
    found.peak_bytes          = (std::max) (of.ledger_.peak_bytes(), held);
    found.peak_reserved_bytes = memory.peak_reserved_bytes();
    found.hits                = cache.hits;
    found.fallbacks           = of.supplier_.fallbacks.load(std::memory_order_relaxed);
    found.misses              = of.supplier_.misses.load(std::memory_order_relaxed);
    return found;
  }

  [[nodiscard]] std::size_t reserved_bytes() const noexcept
  {
    return pool_.memory_.reserved_bytes();
  }

  void reset_peaks() const noexcept
  {
    pool_.ledger_.reset_peak();
    pool_.memory_.reset_peak();
  }

private:
  static runtime::context running_context(int device) noexcept
  {
    runtime::context primary = nullptr;
    return runtime::primary_context(device, primary) == cudaSuccess ? primary : nullptr;
  }

  pool& pool_;
  context_scope context_; // Or a thread without a context would have the runtime start one on device 0.
  relaxed_capture_scope relaxed_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
