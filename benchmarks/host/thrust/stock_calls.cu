// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "algorithms.cuh"
#include "attached_storage.h"

#ifdef CCCL_ASYNC_VERSION
#  error "This file must be built on stock CCCL."
#endif

namespace bench
{

void call_stock_par(algorithm what, lane& on)
{
  call(thrust::cuda::par.on(on.stream), what, on);
}

void call_stock_nosync(algorithm what, lane& on)
{
  call(thrust::cuda::par_nosync.on(on.stream), what, on);
}

void call_stock_nosync(algorithm what, lane& on, storage& attached)
{
  call(thrust::cuda::par_nosync(attached_storage{&attached, &on}).on(on.stream), what, on);
}

} // namespace bench
