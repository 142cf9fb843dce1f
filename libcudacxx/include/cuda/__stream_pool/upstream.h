// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The application's resource, as a pool that takes its blocks from there holds it.

#pragma once

#include <cuda/__stream_pool/erased_resource.h>
#include <cuda/__stream_pool/request.h>

#include <atomic>
#include <memory>
#include <utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// A pool's count of its upstreams that are alive, whose address also stands for the pool. Release and acquire: at 0,
// nothing touches their resources any more.
using upstream_count = std::atomic<std::size_t>;

// Thread-safe. Its holders are the pool, while this is its upstream, and each block. The last to let go deletes it.
class upstream
{
public:
  upstream(std::unique_ptr<erased_resource> resource, upstream_count& served) noexcept
      : resource_(std::move(resource))
      , served_(&served)
  {
    served.fetch_add(1, std::memory_order_relaxed);
  }

  void hold() noexcept
  {
    holders_.fetch_add(1, std::memory_order_relaxed);
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH void let_go() noexcept
  {
    if (holders_.fetch_sub(1, std::memory_order_acq_rel) == 1)
    {
      upstream_count* const alive = served_;
      delete this;
      alive->fetch_sub(1, std::memory_order_release);
    }
  }

  [[nodiscard]] bool is_stream_ordered() const noexcept
  {
    return resource_->is_stream_ordered();
  }

  // Throws what the resource throws.
  [[nodiscard]] void* allocate(cudaStream_t stream, std::size_t bytes)
  {
    const call inside{served_, stream};
    return resource_->allocate(stream, bytes, driver_alignment);
  }

  void deallocate(cudaStream_t stream, const allocation& freed) noexcept
  {
    const call inside{served_, stream};
    resource_->deallocate(stream, freed.base, freed.bytes, driver_alignment);
  }

  // Whether this thread is inside a resource that serves the pool, however many others lie between.
  [[nodiscard]] static bool is_serving(const upstream_count& asker) noexcept
  {
    const call* found = call::innermost();
    while (found != nullptr && found->served != &asker)
    {
      found = found->outer;
    }
    return found != nullptr;
  }

private:
  // Makes the stream's device current, since resources take that for their own.
  struct call
  {
    call(const upstream_count* of, cudaStream_t stream) noexcept
        : served(of)
        , outer(std::exchange(innermost(), this))
        , device(context_of(stream))
    {}

    ~call()
    {
      innermost() = outer;
    }

    call(const call&)            = delete;
    call& operator=(const call&) = delete;

    CCCL_ASYNC_DETAIL_PROCESS_WIDE static const call*& innermost() noexcept
    {
      static thread_local const call* current = nullptr;
      return current;
    }

    static runtime::context context_of(cudaStream_t stream) noexcept
    {
      runtime::context context = nullptr;
      return runtime::stream_context(stream, context) == cudaSuccess ? context : nullptr;
    }

    const upstream_count* served;
    const call* outer;
    context_scope device;
  };

  ~upstream() = default;

  std::unique_ptr<erased_resource> resource_;
  upstream_count* served_;
  std::atomic<std::size_t> holders_{1}; // Acquire and release: the last sees all that the others did to the resource.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
