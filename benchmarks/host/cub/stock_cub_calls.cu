// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Our tree instantiates the same templates under the same names, and the linker would keep only one copy.
#define THRUST_CUB_WRAPPED_NAMESPACE stock

#include "cub_algorithms.cuh"

#ifdef CCCL_ASYNC_VERSION
#  error "This file must be built on stock CCCL."
#endif

namespace bench
{

named_calls stock_cub_calls(const workload& data)
{
  return cub_calls(data, [](const lane& on, auto algorithm, auto... arguments) {
    void* storage     = nullptr;
    std::size_t bytes = 0;
    check(algorithm(storage, bytes, arguments..., on.stream));
    check(cudaMallocAsync(&storage, bytes, on.stream));
    check(algorithm(storage, bytes, arguments..., on.stream));
    check(cudaFreeAsync(storage, on.stream));
  });
}

} // namespace bench
