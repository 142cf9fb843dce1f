// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "jobs.cuh"

#include <thrust/device_vector.h>

#ifdef CCCL_ASYNC_VERSION
#  include <cuda/stream_pool>
#endif

namespace bench
{
namespace
{

template <class T>
using vector = thrust::device_vector<T>;

void release_idle_memory()
{
#ifdef CCCL_ASYNC_VERSION
  cuda::mr::default_stream_pool(0).trim();
#endif
}

} // namespace

const job_set unchanged_jobs{jobs<vector>::all, release_idle_memory};

} // namespace bench
