// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "calls.h"

#include <cuda/stream_pool>

namespace bench
{
namespace
{

class our_pool final : public storage
{
  void* allocate(const lane& on, std::size_t bytes) override
  {
    return pool_.allocate(on.stream, bytes);
  }

  void deallocate(const lane& on, void* address, std::size_t bytes) override
  {
    pool_.deallocate(on.stream, address, bytes);
  }

  cuda::mr::stream_pool_ref pool_ = cuda::mr::default_stream_pool(0);
};

// The layer under the cache, which holds the branch. Beside the bare driver pool it shows what the branch costs.
// One allocation at a time.
class our_choice final : public storage
{
  static cccl_async::device_memory::properties open()
  {
    cccl_async::device_memory::properties opened;
    check(cccl_async::device_memory::open(0, cccl_async::mode::automatic, opened));
    return opened;
  }

  void* allocate(const lane& on, std::size_t bytes) override
  {
    block_.source = memory_.has_pool() ? cccl_async::origin::driver_pool : cccl_async::origin::cuda_malloc;
    check(memory_.allocate(block_, bytes, cccl_async::driver_alignment, on.stream, memory_.primary_context()));
    return block_.address;
  }

  void deallocate(const lane& on, void* /*address*/, std::size_t /*bytes*/) override
  {
    check(cccl_async::device_memory::free_in_order(block_, on.stream));
  }

  cccl_async::device_memory memory_{open()};
  cccl_async::block block_;
};

} // namespace

std::unique_ptr<storage> make_our_pool()
{
  return std::make_unique<our_pool>();
}

std::unique_ptr<storage> make_our_choice()
{
  return std::make_unique<our_choice>();
}

our_state read_our_state()
{
  const auto statistics = cuda::mr::default_stream_pool(0).statistics();
  return {CCCL_VERSION, statistics.uses_driver_pool, statistics.driver_allocations};
}

} // namespace bench
