// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Each family of CUB's algorithms in one call. The host tests cover the adaptor's failures.

#include "gpu/blocking/arrays.h"
#include "gpu/blocking/functors.cuh"
#include "gpu/support/beside_capture.h"
#include "gpu/support/device_backend.h"
#include "gpu/support/gpu_test.h"
#include "support/recorder.h"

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

namespace test
{
namespace
{

constexpr int n = arrays::n;

class OneCall : public GpuTest
{
protected:
  // From the pool, from an allocator that overwrites what is freed, and in a graph: none waits, and all give what two
  // phases give.
  template <class Algorithm, class... Arguments>
  void check_against_two_phases(const arrays& data, Algorithm algorithm, Arguments... arguments)
  {
    const std::vector<int> before = data.read();
    std::size_t bytes             = 0;
    void* storage                 = nullptr;
    check(algorithm(storage, bytes, arguments..., stream));
    check(cudaMalloc(&storage, bytes));
    check(algorithm(storage, bytes, arguments..., stream));
    const std::vector<int> expected = data.read();
    check(cudaFree(storage));
    ASSERT_TRUE(expected != before);

    const auto behind_a_gate = [&](auto call) {
      data.reset();
      {
        const gate held{stream};
        EXPECT_EQ(call(), cudaSuccess);
        EXPECT_TRUE(held.is_shut());
      }
      EXPECT_TRUE(data.read() == expected);
    };
    behind_a_gate([&] { return cub::with_temp_storage(stream, algorithm, arguments...); });

    device_backend memory;
    recorder seen{memory};
    behind_a_gate([&] { return cub::with_temp_storage(dual_allocator{seen}, stream, algorithm, arguments...); });
    EXPECT_TRUE(seen.saw_only(stream));
    EXPECT_EQ(seen.last_bytes, bytes);

    cuda::mr::workspace fixed{bytes};
    const graph captured{stream, [&] { check(cub::with_temp_storage(fixed, stream, algorithm, arguments...)); }};
    data.reset();
    captured.launch(stream);
    EXPECT_TRUE(data.read() == expected);
  }
};

#define ONE_CALL_TEST(name, algorithm, ...)                                                                            \
  TEST_F(OneCall, name)                                                                                                \
  {                                                                                                                    \
    const arrays d;                                                                                                    \
    d.reset();                                                                                                         \
    check_against_two_phases(d, CCCL_ASYNC_CUB(cub::algorithm), __VA_ARGS__);                                          \
  }

ONE_CALL_TEST(Reduce, DeviceReduce::Sum, d.a, d.out, n)
ONE_CALL_TEST(Scan, DeviceScan::ExclusiveSum, d.a, d.out, n)
ONE_CALL_TEST(RadixSort, DeviceRadixSort::SortKeys, d.a, d.out, n, 0, 32)
ONE_CALL_TEST(MergeSort, DeviceMergeSort::StableSortKeys, d.a, n, by_last_digit{})
ONE_CALL_TEST(SegmentedSort, DeviceSegmentedSort::SortKeys, d.a, d.out, n, 300, d.sorted, d.sorted + 1)
ONE_CALL_TEST(Select, DeviceSelect::If, d.a, d.out, d.out2, n, is_odd{})
ONE_CALL_TEST(Partition, DevicePartition::If, d.a, d.out, d.out2, n, is_odd{})
ONE_CALL_TEST(RunLength, DeviceRunLengthEncode::Encode, d.sorted, d.out, d.out + n, d.out2, n)
ONE_CALL_TEST(Histogram, DeviceHistogram::HistogramEven, d.a, d.out, 101, 0, 10000, n)

bool holds_the_sum(const arrays& data)
{
  const std::vector<int> all = data.read();
  return all[static_cast<std::size_t>(data.out - data.a)] == std::accumulate(all.begin(), all.begin() + n, 0);
}

TEST_F(OneCall, WarmCallsMakeNoDriverAllocation)
{
  const arrays d;
  d.reset();
  const auto sum = CCCL_ASYNC_CUB(cub::DeviceReduce::Sum);
  check(cub::with_temp_storage(stream, sum, d.a, d.out, n));
  const std::size_t warm = driver_allocations();
  check(cub::with_temp_storage(cuda::stream_ref{stream}, sum, d.a, d.out, n));
  EXPECT_EQ(driver_allocations(), warm);
  EXPECT_TRUE(holds_the_sum(d));
}

TEST_F(OneCall, CaptureWorksWithPoolsAndIsRefusedCleanlyWithout)
{
  const arrays d;
  d.reset();
  cudaError_t status = cudaErrorUnknown;
  const graph captured{
    stream, [&] { status = cub::with_temp_storage(stream, CCCL_ASYNC_CUB(cub::DeviceReduce::Sum), d.a, d.out, n); }};
  captured.launch(stream);
  EXPECT_EQ(status, pools_expected() ? cudaSuccess : cudaErrorStreamCaptureUnsupported);
  EXPECT_EQ(holds_the_sum(d), pools_expected());
}

// Enough of them for CUB to group by size, and from empty to larger than a block's tile.
class ManySegments : public GpuTest
{
protected:
  static constexpr int segments = 2000;

  // The offsets go to `b`.
  static std::vector<int> prepare(const arrays& data)
  {
    std::vector<int> offsets{0, 0, 9000};
    for (int segment = 2; segment < segments; ++segment)
    {
      offsets.push_back(offsets.back() + (segment % 500 == 0 ? 300 : segment % 19));
    }
    data.reset();
    check(cudaMemcpy(data.b, offsets.data(), offsets.size() * sizeof(int), cudaMemcpyDefault));
    std::vector<int> expected = data.read();
    for (std::size_t segment = 0; segment < segments; ++segment)
    {
      std::sort(expected.begin() + offsets[segment], expected.begin() + offsets[segment + 1]);
    }
    expected.resize(static_cast<std::size_t>(offsets.back()));
    return expected;
  }

  static bool output_is(const arrays& data, const std::vector<int>& expected)
  {
    return std::equal(expected.begin(), expected.end(), data.read().begin() + (data.out - data.a));
  }

  template <class... Storage>
  void sort_into_out(const arrays& d, Storage&... storage) const
  {
    check(cub::with_temp_storage(storage..., stream, CCCL_ASYNC_CUB(cub::DeviceSegmentedSort::SortKeys), d.a, d.out, n,
                                 int{segments}, d.b, d.b + 1));
  }
};

TEST_F(ManySegments, AreSortedByEveryReplayOfAGraph)
{
  const arrays data;
  prepare(data);
  cuda::mr::workspace fixed{cuda::mr::workspace::measure([&](auto& meter) { sort_into_out(data, meter); })};
  const graph captured{stream, [&] { sort_into_out(data, fixed); }};
  for (int replay = 0; replay < 2; ++replay)
  {
    const std::vector<int> expected = prepare(data);
    captured.launch(stream);
    EXPECT_TRUE(output_is(data, expected));
  }
}

TEST_F(ManySegments, NeedTheSameStorageWhereverTheSizeIsAsked)
{
  const arrays d;
  const auto size = [&] {
    std::size_t bytes = 0;
    check(cub::DeviceSegmentedSort::SortKeys(nullptr, bytes, d.a, d.out, 1, segments, d.b, d.b + 1, stream));
    return bytes;
  };
  const std::size_t outside = size();
  const graph captured{stream, [&] { EXPECT_EQ(size(), outside); }};
}

TEST_F(ManySegments, AreSortedBesideACapture)
{
  const arrays data;
  const std::vector<int> expected = prepare(data);
  expect_harmless_to_any_capture("segmented sort", [&] { sort_into_out(data); });
  EXPECT_TRUE(output_is(data, expected));
}

TEST_F(OneCall, DoubleBufferLearnsWhereTheResultIs)
{
  const arrays d;
  d.reset();
  cub::DoubleBuffer<int> buffer{d.a, d.out};
  check(cub::with_temp_storage(stream, CCCL_ASYNC_CUB(cub::DeviceRadixSort::SortKeys), buffer, 1000, 0, 32));
  const std::vector<int> all = d.read();
  const auto first           = all.begin() + (buffer.Current() - d.a);
  EXPECT_TRUE(std::is_sorted(first, first + 1000));
}

#if CCCL_ASYNC_DETAIL_HAS_ENVIRONMENTS
using cuda::std::execution::env;
using Environment = GpuTest;

TEST_F(Environment, WithoutAResourceUsesTheDefaultPool)
{
  const arrays d;
  d.reset();
  check(cub::DeviceReduce::Sum(d.a, d.out, n, env{cuda::stream_ref{stream}}));
  EXPECT_TRUE(holds_the_sum(d));
  const auto before = default_pool().statistics();
  check(cub::DeviceReduce::Sum(d.a, d.out, n, env{cuda::stream_ref{stream}}));
  EXPECT_EQ(default_pool().statistics().hits, before.hits + 1);
  EXPECT_EQ(default_pool().statistics().in_use_bytes, before.in_use_bytes);
}

TEST_F(Environment, TakesAPoolOrAWorkspace)
{
  const arrays d;
  d.reset();
  cuda::mr::stream_pool pool{0};
  check(cub::DeviceReduce::Sum(d.a, d.out, n, env{cuda::stream_ref{stream}, cuda::mr::stream_pool_ref{pool}}));
  EXPECT_TRUE(holds_the_sum(d));
  EXPECT_EQ(pool.statistics().misses, 1);

  d.reset();
  cuda::mr::workspace fixed{mib};
  const cuda::std::execution::prop named{cuda::mr::get_memory_resource, cuda::mr::workspace_ref{fixed}};
  check(cub::DeviceReduce::Sum(d.a, d.out, n, env{cuda::stream_ref{stream}, named}));
  EXPECT_TRUE(holds_the_sum(d));
  EXPECT_GT(fixed.peak_bytes(), 0);

  cuda::mr::workspace empty{0};
  EXPECT_EQ(cub::DeviceReduce::Sum(d.a, d.out, n, env{cuda::stream_ref{stream}, cuda::mr::workspace_ref{empty}}),
            cudaErrorMemoryAllocation);
}
#endif

} // namespace
} // namespace test
