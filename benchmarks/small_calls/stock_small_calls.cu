// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "harness/lane.h"
#include "harness/one_block.h"
#include "thrust_calls.cuh"

#include <cub/device/device_partition.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

namespace bench
{
namespace
{

template <class T>
void preallocated(small_call which, const operands& with)
{
  call_thrust<T>(thrust::cuda::par_nosync(one_block{with.preallocated, with.preallocated_bytes}).on(with.stream), which,
                 with);
}

template <class T>
cudaError_t call_cub(small_call which, const operands& with)
{
  void* const storage = with.preallocated;
  std::size_t bytes   = with.preallocated_bytes;
  T* const in         = static_cast<T*>(with.random);
  T* const out        = static_cast<T*>(with.out);
  auto* const keys    = static_cast<unsigned*>(with.other_out);
  auto* const value   = static_cast<T*>(with.pinned_result);
  auto* const number  = static_cast<int*>(with.pinned_result) + 2;
  const int count     = with.count;
  cudaStream_t stream = with.stream;
  const cuda::std::plus<> plus;
  cub::DoubleBuffer<T> sorted{in, out};
  cub::DoubleBuffer<unsigned> carried{keys, keys + count};
  switch (which)
  {
    case inclusive_scan:
      return cub::DeviceScan::InclusiveSum(storage, bytes, in, out, count, stream);
    case exclusive_scan:
      return cub::DeviceScan::ExclusiveSum(storage, bytes, in, out, count, stream);
    case scan_by_key:
      return cub::DeviceScan::InclusiveSumByKey(storage, bytes, with.runs, in, out, count, cuda::std::equal_to<>{},
                                                stream);
    case reduce:
      return cub::DeviceReduce::Sum(storage, bytes, in, value, count, stream);
    case count_if:
      return cub::DeviceReduce::TransformReduce(storage, bytes, in, number, count, plus, is_positive{}, 0, stream);
    case min_element:
      return cub::DeviceReduce::ArgMin(storage, bytes, in, value, number, count, stream);
    case copy_if:
      return cub::DeviceSelect::If(storage, bytes, in, out, number, count, is_positive{}, stream);
    case unique_copy:
      return cub::DeviceSelect::Unique(storage, bytes, in, out, number, count, stream);
    case partition_copy:
      return cub::DevicePartition::If(storage, bytes, in, out, number, count, is_positive{}, stream);
    case reduce_by_key:
      return cub::DeviceReduce::ReduceByKey(storage, bytes, with.runs, keys, in, out, number, plus, count, stream);
    case sort:
      return cub::DeviceRadixSort::SortKeys(storage, bytes, sorted, count, 0, 8 * sizeof(T), stream);
    default:
      return cub::DeviceRadixSort::SortPairs(storage, bytes, sorted, carried, count, 0, 8 * sizeof(T), stream);
  }
}

template <class T>
void for_graph(small_call which, const operands& with)
{
  check(call_cub<T>(which, with));
}

__global__ void do_nothing() {}

void empty_kernel(cudaStream_t stream)
{
  do_nothing<<<1, 32, 0, stream>>>();
}

} // namespace

const stock_call_set stock_small_calls{
  {preallocated<int>, preallocated<float>, preallocated<long long>, preallocated<double>},
  {for_graph<int>, for_graph<float>, for_graph<long long>, for_graph<double>},
  empty_kernel};

} // namespace bench
