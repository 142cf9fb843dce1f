// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "lane.h"

#include <algorithm>
#include <random>
#include <vector>

namespace bench
{
namespace
{

unsigned* random_array(std::size_t count)
{
  std::vector<unsigned> host(count);
  std::generate(host.begin(), host.end(), std::mt19937{std::random_device{}()});
  void* device = nullptr;
  check(cudaMalloc(&device, count * sizeof(unsigned)));
  check(cudaMemcpy(device, host.data(), count * sizeof(unsigned), cudaMemcpyHostToDevice));
  return static_cast<unsigned*>(device);
}

} // namespace

lane::lane(std::size_t count, bool on_legacy_stream)
    : size(count)
    , preallocated_bytes((3 * count * sizeof(unsigned)) + (std::size_t{1} << 20U))
    , keys(random_array(count))
    , values(random_array(count))
{
  if (!on_legacy_stream)
  {
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  }
  check(cudaMalloc(&preallocated, preallocated_bytes));
  check(cudaDeviceSynchronize());
}

lane::~lane()
{
  cudaFree(keys);
  cudaFree(values);
  cudaFree(preallocated);
  if (stream != cudaStreamLegacy)
  {
    cudaStreamDestroy(stream);
  }
}

} // namespace bench
