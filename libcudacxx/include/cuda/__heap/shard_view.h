// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One shard of a size class, for those that work on its counters.

#pragma once

#include <cuda/__heap/layout.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
{

class shard_view
{
public:
  // Any number picks one of the class's shards.
  _CCCL_HOST_DEVICE shard_view(const layout& heap, unsigned size_class, unsigned number) noexcept
      : heap_(&heap)
      , class_(size_class)
      , at_(heap.shard_index(size_class, number))
      , slots_(heap.slots_per_slab(size_class))
  {}

protected:
  [[nodiscard]] _CCCL_HOST_DEVICE shard& counters() const noexcept
  {
    return heap_->shards()[at_];
  }

  // Among those of its class.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned shard_number() const noexcept
  {
    return at_ & (heap_->shard_count() - 1);
  }

  const layout* heap_;
  unsigned class_;
  unsigned at_;
  unsigned slots_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::heap_detail
