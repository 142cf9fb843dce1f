// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/stream_vector/steps.h"
#include "host/stream_vector/vector_step.cuh"
#include "storage.h"

#include <rmm/device_uvector.hpp>
#include <rmm/exec_policy.hpp>
#include <rmm/mr/device/cuda_memory_resource.hpp>
#include <rmm/mr/device/pool_memory_resource.hpp>

namespace bench
{
namespace
{

// Never destroyed, since the CUDA runtime may have gone by then.
auto& pool()
{
  static rmm::mr::cuda_memory_resource upstream;
  static auto* const made =
    new rmm::mr::pool_memory_resource<rmm::mr::cuda_memory_resource>{&upstream, std::size_t{1} << 30U};
  return *made;
}

class rmm_pool final : public storage
{
  void* allocate(const lane& on, std::size_t bytes) override
  {
    return pool().allocate(bytes, on.stream);
  }

  void deallocate(const lane& on, void* address, std::size_t bytes) override
  {
    pool().deallocate(address, bytes, on.stream);
  }
};

} // namespace

void rmm_vector_step(lane& on)
{
  rmm::device_uvector<unsigned> keys(on.size, on.stream, pool());
  fill_and_sort(rmm::exec_policy_nosync{on.stream, pool()}, keys.data(), on.size);
}

std::unique_ptr<storage> make_rmm_pool()
{
  return std::make_unique<rmm_pool>();
}

} // namespace bench
