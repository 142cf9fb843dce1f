// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "value_algorithms.cuh"

namespace bench
{

named_calls our_value_calls(const workload& data)
{
  return value_calls(data, [](const lane& on) { return thrust::cuda::par_nosync.on(on.stream); });
}

} // namespace bench
