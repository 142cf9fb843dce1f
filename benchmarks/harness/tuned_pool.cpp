// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tuned_pool.h"

#include "lane.h"

#include <cstdint>
#include <string>

namespace bench
{

cudaMemPool_t make_retaining_pool()
{
  cudaMemPoolProps properties{};
  properties.allocType     = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t pool       = nullptr;
  check(cudaMemPoolCreate(&pool, &properties));
  std::uint64_t keep_everything = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything));
  return pool;
}

tuned_pool_scope::tuned_pool_scope()
{
  std::uint64_t threshold = 0;
  check(cudaDeviceGetMemPool(&untuned_, 0));
  check(cudaMemPoolGetAttribute(untuned_, cudaMemPoolAttrReleaseThreshold, &threshold));
  if (threshold != 0)
  {
    throw std::runtime_error{"untuned stock needs a release threshold of 0, but it is " + std::to_string(threshold)};
  }
  static auto* const tuned = make_retaining_pool();
  check(cudaDeviceSetMemPool(0, tuned));
}

tuned_pool_scope::~tuned_pool_scope()
{
  cudaDeviceSetMemPool(0, untuned_); // The next scope notices if this failed.
}

} // namespace bench
