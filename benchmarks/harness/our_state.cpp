// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "our_state.h"

#include "lane.h"

#include <cuda/stream_pool>

#include <iostream>

namespace bench
{

our_state read_our_state()
{
  const auto statistics = cuda::mr::default_stream_pool(0).statistics();
  return {CCCL_VERSION, statistics.uses_driver_pool, statistics.driver_allocations};
}

void print_machine(const our_state& ours)
{
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  std::cout << R"({"gpu": ")" << device.name << R"(", "cuda": )" << CUDART_VERSION << R"(, "base": )"
            << ours.base_version << R"(, "uses_driver_pool": )" << std::boolalpha << ours.uses_driver_pool << "}\n";
}

} // namespace bench
