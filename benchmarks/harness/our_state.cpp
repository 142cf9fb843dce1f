// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "our_state.h"

#include "lane.h"

#include <cuda/stream_pool>

#include <iostream>

namespace bench
{
namespace
{

// The line of JSON that opens a run.
void print_machine(const our_state& ours)
{
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  std::cout << R"({"gpu": ")" << device.name << R"(", "cuda": )" << CUDART_VERSION << R"(, "base": )"
            << ours.base_version << R"(, "uses_driver_pool": )" << std::boolalpha << ours.uses_driver_pool << "}\n";
}

} // namespace

our_state read_our_state()
{
  const auto statistics = cuda::mr::default_stream_pool(0).statistics();
  return {CCCL_VERSION, statistics.uses_driver_pool, statistics.driver_allocations};
}

int run_program(const char* name, const std::function<void()>& body)
try
{
  if (const cudaError_t status = cudaFree(nullptr); status != cudaSuccess)
  {
    std::cerr << "No usable GPU (" << cudaGetErrorName(status) << "), so " << name << " was built but not run.\n";
    return 77;
  }
  print_machine(read_our_state());
  body();
  return 0;
}
catch (const std::exception& error)
{
  std::cerr << name << ": " << error.what() << '\n';
  return 1;
}

} // namespace bench
