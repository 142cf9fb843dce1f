// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "calls.h"

#include <cuda/stream_pool>

namespace bench
{
namespace
{

template <class Resource, class Argument>
class our_resource final : public storage
{
public:
  explicit our_resource(Argument argument)
      : resource_(argument)
  {}

private:
  void* allocate(const lane& on, std::size_t bytes) override
  {
    return resource_.allocate(on.stream, bytes);
  }

  void deallocate(const lane& on, void* address, std::size_t bytes) override
  {
    resource_.deallocate(on.stream, address, bytes);
  }

  Resource resource_;
};

// The layer under the cache, which holds the branch. Beside the bare driver pool it shows what the branch costs.
// One allocation at a time.
class our_choice final : public storage
{
public:
  our_choice()
  {
    check(memory_.choose_path(false, SIZE_MAX));
  }

private:
  void* allocate(const lane& on, std::size_t bytes) override
  {
    block_.source = memory_.uses_pool() ? cccl_async::origin::driver_pool : cccl_async::origin::cuda_malloc;
    const cccl_async::stream_state stream{on.stream, 0, false, cudaSuccess};
    check(memory_.allocate(block_, bytes, cccl_async::driver_alignment, &stream, memory_.primary_context()));
    return block_.address;
  }

  void deallocate(const lane& on, void* /*address*/, std::size_t /*bytes*/) override
  {
    check(memory_.free_in_order(block_, {on.stream, 0, false, cudaSuccess}));
    memory_.write_off(block_);
  }

  cccl_async::device_memory memory_{0, SIZE_MAX};
  cccl_async::block block_;
};

} // namespace

std::unique_ptr<storage> make_our_pool()
{
  return std::make_unique<our_resource<cuda::mr::stream_pool_ref, cuda::mr::stream_pool&>>(
    cuda::mr::default_stream_pool(0));
}

std::unique_ptr<storage> make_our_workspace(std::size_t bytes)
{
  return std::make_unique<our_resource<cuda::mr::workspace, std::size_t>>(bytes);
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
