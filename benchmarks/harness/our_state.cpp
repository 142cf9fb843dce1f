// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "our_state.h"

#include <cuda/stream_pool>

namespace bench
{

our_state read_our_state()
{
  const auto statistics = cuda::mr::default_stream_pool(0).statistics();
  return {CCCL_VERSION, statistics.uses_driver_pool, statistics.driver_allocations};
}

} // namespace bench
