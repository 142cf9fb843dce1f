// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cub_algorithms.cuh"

#include <cub/with_temp_storage.cuh>

namespace bench
{
namespace
{

template <class Algorithm, class... Arguments>
void in_two_phases(const lane& on, Algorithm algorithm, Arguments... arguments)
{
  void* storage     = nullptr;
  std::size_t bytes = 0;
  check(algorithm(storage, bytes, arguments..., on.stream));
  check(bytes <= on.preallocated_bytes ? cudaSuccess : cudaErrorMemoryAllocation);
  check(algorithm(on.preallocated, bytes, arguments..., on.stream));
}

} // namespace

named_calls our_cub_calls(const workload& data)
{
  return cub_calls(data, [](const lane& on, auto... call) { check(cub::with_temp_storage(on.stream, call...)); });
}

named_calls preallocated_cub_calls(const workload& data)
{
  return cub_calls(data, [](const lane& on, auto... call) { in_two_phases(on, call...); });
}

void reduce_to_pinned(const workload& data, lane& on)
{
  in_two_phases(on, CCCL_ASYNC_CUB(cub::DeviceReduce::Sum), on.keys, data.pinned.get(), static_cast<int>(on.size));
  on.wait();
  static_cast<void>(*static_cast<volatile unsigned*>(data.pinned.get()));
}

} // namespace bench
