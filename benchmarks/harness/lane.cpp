// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "lane.h"

#include <random>
#include <vector>

namespace bench
{
namespace
{

// The `which`th run of `count` numbers in one random sequence. Lanes share it, or a thousand would take long to fill.
unsigned* random_array(std::size_t count, std::size_t which)
{
  static std::vector<unsigned> sequence;
  static std::mt19937 random{std::random_device{}()};
  while (sequence.size() < (which + 1) * count)
  {
    sequence.push_back(static_cast<unsigned>(random()));
  }
  void* device = nullptr;
  check(cudaMalloc(&device, count * sizeof(unsigned)));
  check(cudaMemcpy(device, &sequence[which * count], count * sizeof(unsigned), cudaMemcpyHostToDevice));
  return static_cast<unsigned*>(device);
}

} // namespace

lane::lane(std::size_t count, bool on_legacy_stream)
    : size(count)
    , preallocated_bytes((3 * count * sizeof(unsigned)) + (std::size_t{1} << 20U))
    , keys(random_array(count, 0))
    , values(random_array(count, 1))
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
