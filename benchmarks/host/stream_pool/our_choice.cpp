// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Uses the pool's internals, so it cannot be built on another release.

#include "storage.h"

#include <cuda/stream_pool>

namespace bench
{
namespace
{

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

std::unique_ptr<storage> make_our_choice()
{
  return std::make_unique<our_choice>();
}

} // namespace bench
