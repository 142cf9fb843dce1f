// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The arguments of each of CUB's algorithms, the same wherever its storage comes from.

#pragma once

#include "cub_calls.h"
#include "host/is_odd.cuh"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>

namespace bench
{

// The inner lambda stands in for CCCL_ASYNC_CUB, which stock lacks.
#define BENCH_CALL(algorithm, ...)                                                                                     \
  {#algorithm, [=](lane& on) {                                                                                         \
     const int n = static_cast<int>(on.size);                                                                          \
     run(on, [](auto&... arguments) { return CUB_NS_QUALIFIER::algorithm(arguments...); }, __VA_ARGS__);               \
   }}

// `run` takes a lane, an algorithm, and the arguments between the storage's size and the stream.
template <class Run>
named_calls cub_calls(const workload& data, Run run)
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

#undef BENCH_CALL

} // namespace bench
