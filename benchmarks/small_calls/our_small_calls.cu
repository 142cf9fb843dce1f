// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "thrust_calls.cuh"

#include <cuda/stream_pool>

namespace bench
{
namespace
{

template <class T>
void with_pool(small_call which, const operands& with)
{
  call_thrust<T>(thrust::cuda::par_nosync.on(with.stream), which, with);
}

void release_idle_memory()
{
  cuda::mr::default_stream_pool(0).trim();
}

} // namespace

const our_call_set our_small_calls{{with_pool<int>, with_pool<float>, with_pool<long long>, with_pool<double>},
                                   release_idle_memory};

} // namespace bench
