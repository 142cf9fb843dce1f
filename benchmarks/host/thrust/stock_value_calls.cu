// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "attached_storage.h"
#include "value_algorithms.cuh"

namespace bench
{

named_calls stock_value_calls(const workload& data)
{
  return value_calls(data, [](const lane& on) { return thrust::cuda::par_nosync.on(on.stream); });
}

named_calls stock_value_calls(const workload& data, storage& attached)
{
  return value_calls(data, [&attached](const lane& on) {
    return thrust::cuda::par_nosync(attached_storage{&attached, &on}).on(on.stream);
  });
}

} // namespace bench
