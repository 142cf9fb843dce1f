// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "workload.h"

#include <algorithm>
#include <random>
#include <vector>

namespace bench
{
namespace
{

workload::array uninitialised(std::size_t count)
{
  void* device = nullptr;
  check(cudaMalloc(&device, count * sizeof(unsigned)));
  return {static_cast<unsigned*>(device), &cudaFree};
}

// Each element is the one before it plus `step()`.
template <class Step>
workload::array ascending(std::size_t count, Step step)
{
  std::vector<unsigned> host(count);
  std::generate(host.begin() + 1, host.end(), [&, last = 0U]() mutable { return last += step(); });
  workload::array device = uninitialised(count);
  check(cudaMemcpy(device.get(), host.data(), count * sizeof(unsigned), cudaMemcpyHostToDevice));
  return device;
}

workload::array random_runs(std::size_t count)
{
  std::minstd_rand random{std::random_device{}()};
  return ascending(count, [&] { return static_cast<unsigned>(random() % 3); });
}

} // namespace

workload::workload(std::size_t count)
    : sorted(random_runs(count))
    , sorted2(random_runs(count))
    , out(uninitialised(2 * count))
    , out2(uninitialised(count))
    , offsets(ascending((count / segment_size) + 1, [] { return unsigned{segment_size}; }))
{
  void* host = nullptr;
  check(cudaMallocHost(&host, sizeof(unsigned)));
  pinned.reset(static_cast<unsigned*>(host));
  check(cudaDeviceSynchronize());
}

} // namespace bench
