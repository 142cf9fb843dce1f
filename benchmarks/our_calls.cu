// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "algorithms.cuh"

#ifndef CCCL_ASYNC_VERSION
#  error "This file must be built on cccl-async."
#endif

namespace bench
{

void call_our_nosync(algorithm what, lane& on)
{
  call(thrust::cuda::par_nosync.on(on.stream), what, on);
}

} // namespace bench
