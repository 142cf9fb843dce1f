// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cub_calls.h"
#include "is_odd.cuh"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>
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

// `with(run, lane, size)` calls `run` with an algorithm and its arguments.
template <class With>
std::vector<contender> contenders(With with)
{
  const auto floor = [with](lane& on) {
    with([&on](auto... call) { in_two_phases(on, call...); }, on, static_cast<int>(on.size));
  };
  const auto ours = [with](lane& on) {
    with([&on](auto... call) { check(cub::with_temp_storage(on.stream, call...)); }, on, static_cast<int>(on.size));
  };
  return {{"two phases", floor}, {"ours", ours}};
}

} // namespace

#define BENCH_CALL(algorithm, ...)                                                                                     \
  {#algorithm, contenders([=](auto run, [[maybe_unused]] const lane& on, int n) {                                      \
     run(CCCL_ASYNC_CUB(cub::algorithm), __VA_ARGS__);                                                                 \
   })}

std::vector<std::pair<std::string, std::vector<contender>>> cub_calls(const workload& data)
{
  unsigned* const sorted  = data.sorted.get();
  unsigned* const out     = data.out.get();
  unsigned* const out2    = data.out2.get();
  unsigned* const offsets = data.offsets.get();
  return {
    BENCH_CALL(DeviceReduce::Sum, on.keys, out, n),
    BENCH_CALL(DeviceScan::InclusiveSum, on.keys, out, n),
    BENCH_CALL(DeviceRadixSort::SortKeys, on.keys, out, n, 0, 32),
    BENCH_CALL(DeviceMergeSort::SortKeysCopy, on.keys, out, n, cuda::std::less<unsigned>{}),
    BENCH_CALL(DeviceSegmentedSort::SortKeys, on.keys, out, n, n / workload::segment_size, offsets, offsets + 1),
    BENCH_CALL(DeviceSelect::If, on.keys, out, out2, n, is_odd{}),
    BENCH_CALL(DevicePartition::If, on.keys, out, out2, n, is_odd{}),
    BENCH_CALL(DeviceRunLengthEncode::Encode, sorted, out, out + n, out2, n),
    BENCH_CALL(DeviceHistogram::HistogramEven, on.keys, out, 257, 0U, ~0U, n),
  };
}

void reduce_to_pinned(const workload& data, lane& on)
{
  in_two_phases(on, CCCL_ASYNC_CUB(cub::DeviceReduce::Sum), on.keys, data.pinned.get(), static_cast<int>(on.size));
  on.wait();
  static_cast<void>(*static_cast<volatile unsigned*>(data.pinned.get()));
}

} // namespace bench
