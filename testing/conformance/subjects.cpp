// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "subjects.h"

#include <thrust/system/cuda/default_resource.h>
#include <thrust/system/cuda/stream_allocator.h>

#include <cuda/stream_pool>

namespace test
{
namespace
{

using cuda::mr::stream_pool;
using cuda::mr::stream_pool_ref;
using cuda::mr::workspace;
using body_type = subject_kind::test_body;

constexpr std::size_t capacity = subject_kind::least_capacity;

// Allocates and frees in different spellings, and swaps them with the size.
template <class Resource>
subject in_both_spellings(const Resource& resource, std::function<std::size_t()> bytes_in_use)
{
  const auto allocate = [&](subject::order on, std::size_t bytes, std::size_t alignment) {
    if (bytes % 2 == 0)
    {
      return on ? resource.allocate(*on, bytes, alignment) : resource.allocate_sync(bytes, alignment);
    }
    return on ? resource.allocate_async(bytes, alignment, *on) : resource.allocate(bytes, alignment);
  };
  const auto deallocate = [&](subject::order on, void* address, std::size_t bytes, std::size_t alignment) {
    static_assert(noexcept(resource.deallocate(cuda::stream_ref{cudaStreamLegacy}, address, bytes, alignment)));
    if (bytes % 2 == 0)
    {
      return on ? resource.deallocate_async(address, bytes, alignment, *on)
                : resource.deallocate(address, bytes, alignment);
    }
    return on ? resource.deallocate(*on, address, bytes, alignment)
              : resource.deallocate_sync(address, bytes, alignment);
  };
  return {allocate, deallocate, std::move(bytes_in_use)};
}

template <class Pool>
subject of_pool(const Pool& pool)
{
  return in_both_spellings(pool, [&] { return pool.statistics().in_use_bytes; });
}

subject of_workspace(const workspace& storage)
{
  return in_both_spellings(storage, [&] { return storage.used_bytes(); });
}

// What plain par_nosync and stream_allocator use.
subject of_default(stream_pool_ref behind_it)
{
  using resource = thrust::cuda_cub::default_stream_pools;
  return {[](subject::order on, std::size_t bytes, std::size_t alignment) {
            return resource::allocate(on.value(), bytes, alignment);
          },
          [](subject::order on, void* address, std::size_t bytes, std::size_t alignment) {
            resource::deallocate(on.value(), address, bytes, alignment);
          },
          [=] { return behind_it.statistics().in_use_bytes; }, false};
}

void with_pool(platform& on, const body_type& body)
{
  body(of_pool(stream_pool{on.device()}));
}

void with_uncached_pool(platform& on, const body_type& body)
{
  const stream_pool pool{on.device()};
  pool.set_caching(false);
  body(of_pool(pool));
}

void with_fallback_pool(platform& on, const body_type& body)
{
  const stream_pool pool{on.device()};
  pool.set_fallback(true);
  body(of_pool(pool));
}

void with_wrapped_pool(platform& on, const body_type& body)
{
  if (cudaMemPool_t theirs = on.new_driver_pool())
  {
    body(of_pool(stream_pool::wrap(on.device(), theirs)));
  }
}

void with_default_pool_ref(platform& on, const body_type& body)
{
  body(of_pool(stream_pool_ref{cuda::mr::default_stream_pool(on.device())}));
}

void with_thrusts_default(platform& on, const body_type& body)
{
  body(of_default(cuda::mr::default_stream_pool(on.device())));
}

void with_replaced_default(platform& on, const body_type& body)
{
  stream_pool pool{on.device()};
  thrust::cuda::set_default_resource(on.device(), pool);
  body(of_default(pool));
  thrust::cuda::reset_default_resource(on.device());
}

void with_workspace(platform& on, const body_type& body)
{
  body(of_workspace(workspace{capacity, on.device()}));
}

void with_workspace_ref(platform& on, const body_type& body)
{
  workspace storage{capacity, on.device()};
  body(in_both_spellings(cuda::mr::workspace_ref{storage}, [&] { return storage.used_bytes(); }));
}

void with_borrowing_workspace(platform& on, const body_type& body)
{
  const stream_pool lender{on.device()};
  void* const memory = lender.allocate_sync(capacity + 256);
  body(of_workspace(workspace{static_cast<char*>(memory) + 8, capacity + 248}));
  lender.deallocate_sync(memory, capacity + 256);
}

void with_measuring_workspace(platform& /*on*/, const body_type& body)
{
  static_cast<void>(workspace::measure([&](workspace& meter) { body(of_workspace(meter)); }));
}

} // namespace

std::vector<subject_kind> every_subject()
{
  return {{"Pool", with_pool},
          {"UncachedPool", with_uncached_pool},
          {"FallbackPool", with_fallback_pool},
          {"WrappedPool", with_wrapped_pool},
          {"DefaultPoolRef", with_default_pool_ref},
          {"ThrustsDefault", with_thrusts_default},
          {"ReplacedDefault", with_replaced_default},
          {"Workspace", with_workspace},
          {"WorkspaceRef", with_workspace_ref},
          {"BorrowingWorkspace", with_borrowing_workspace},
          {"MeasuringWorkspace", with_measuring_workspace}};
}

} // namespace test
