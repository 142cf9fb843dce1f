// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "storage.h"

#include <rmm/mr/device/cuda_memory_resource.hpp>
#include <rmm/mr/device/pool_memory_resource.hpp>

namespace bench
{
namespace
{

class rmm_pool final : public storage
{
  void* allocate(const lane& on, std::size_t bytes) override
  {
    return pool_.allocate(bytes, on.stream);
  }

  void deallocate(const lane& on, void* address, std::size_t bytes) override
  {
    pool_.deallocate(address, bytes, on.stream);
  }

  rmm::mr::cuda_memory_resource upstream_;
  rmm::mr::pool_memory_resource<rmm::mr::cuda_memory_resource> pool_{&upstream_, std::size_t{1} << 30U};
};

} // namespace

std::unique_ptr<storage> make_rmm_pool()
{
  return std::make_unique<rmm_pool>();
}

} // namespace bench
