// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The allocators that are compared, behind one interface so that Thrust is instantiated once for them all.

#pragma once

#include "harness/lane.h"

namespace bench
{

// Thread-safe, and in the order of the lane's stream.
class storage
{
public:
  storage()                          = default;
  storage(const storage&)            = delete;
  storage& operator=(const storage&) = delete;
  virtual ~storage()                 = default;

  virtual void* allocate(const lane& on, std::size_t bytes)                 = 0;
  virtual void deallocate(const lane& on, void* address, std::size_t bytes) = 0;
};

std::unique_ptr<storage> make_preallocated();
std::unique_ptr<storage> make_driver_pool();
std::unique_ptr<storage> make_cub_cache();
std::unique_ptr<storage> make_rmm_pool(); // Defined only if BENCH_HAS_RMM is.

// For timing allocation alone: cudaMallocAsync, our default pool, a new pool of ours, and a workspace.
std::unique_ptr<storage> make_malloc_async();
std::unique_ptr<storage> make_our_pool();
std::unique_ptr<storage> make_new_pool(bool caching);
std::unique_ptr<storage> make_our_workspace(std::size_t bytes);

} // namespace bench
