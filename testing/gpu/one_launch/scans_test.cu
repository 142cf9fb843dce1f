// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Scans and the algorithms by key give stock's results in one launch.

#include "against_stock.cuh"
#include "gpu/support/keys.h"

#include <thrust/device_ptr.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/transform_scan.h>

namespace test
{
namespace
{

struct widen
{
  __host__ __device__ unsigned long long operator()(unsigned char value) const
  {
    return static_cast<unsigned long long>(value) << 30U;
  }
};

struct add_and_take_later
{
  using both = cuda::std::tuple<unsigned, unsigned>;

  __host__ __device__ both operator()(const both& earlier, const both& later) const
  {
    return {cuda::std::get<0>(earlier) + cuda::std::get<0>(later), cuda::std::get<1>(later)};
  }
};

struct span
{
  int first;
  int end;
};

struct span_at
{
  __host__ __device__ span operator()(int index) const
  {
    return {index, index + 1};
  }
};

// Only neighbours may be joined, so this sees any value that is not of the range.
struct join
{
  unsigned* strangers;

  __device__ span operator()(span earlier, span later) const
  {
    atomicAdd(strangers,
              earlier.end == later.first && earlier.first < earlier.end && later.first < later.end ? 0U : 1U);
    return {earlier.first, later.end};
  }
};

TEST_F(OneLaunch, ScansOfNumbers)
{
  expect_as_stock<unsigned>([](auto on, auto r) { return thrust::inclusive_scan(on, r.in, r.end, r.out); });
  expect_as_stock<unsigned>([](auto on, auto r) { return thrust::inclusive_scan(on, r.in, r.end, r.in); });
  expect_as_stock<double>([](auto on, auto r) { return thrust::exclusive_scan(on, r.in, r.end, r.in, 5.0); },
                          {values::whole});
}

TEST_F(OneLaunch, ScansAccumulateInStocksType)
{
  expect_as_stock<unsigned char, long long>(
    [](auto on, auto r) { return thrust::inclusive_scan(on, r.in, r.end, r.out); });
  expect_as_stock<unsigned char, unsigned long long>([](auto on, auto r) {
    return thrust::transform_exclusive_scan(on, r.in, r.end, r.out, widen{}, 7ULL, cuda::std::plus<>{});
  });
}

TEST_F(OneLaunch, ScansKeepTheOrderOfOperands)
{
  expect_as_stock<affine>(
    [](auto on, auto r) { return thrust::inclusive_scan(on, r.in, r.end, r.out, affine{3, 4}, compose{}); });
  expect_as_stock<bytes<3>>(
    [](auto on, auto r) { return thrust::exclusive_scan(on, r.in, r.end, r.out, bytes<3>{{1, 2, 3}}, add_bytes{}); });
  expect_as_stock<bytes<40>>([](auto on, auto r) { return thrust::inclusive_scan(on, r.in, r.end, r.in, add_bytes{}); },
                             {values::any_bits, 1, 20'000, 400'000});
}

TEST_F(OneLaunch, ScansTakeAnyIterator)
{
  expect_as_stock<unsigned>([](auto on, auto r) {
    const auto in =
      thrust::make_zip_iterator(thrust::make_reverse_iterator(r.end), thrust::device_pointer_cast(r.more));
    const auto out = thrust::make_zip_iterator(r.out, r.other_out);
    return thrust::inclusive_scan(on, in, in + (r.end - r.in), out, add_and_take_later{}) - out;
  });
}

TEST_F(OneLaunch, ScanShowsItsOperatorOnlyTheRange)
{
  const keys strangers{1};
  check(cudaMemsetAsync(strangers.begin(), 0, sizeof(unsigned), stream));
  for (const int count : {2, 33, 2049, 70'001})
  {
    const thrust::counting_iterator<int> first{0};
    thrust::transform_inclusive_scan(thrust::cuda::par_nosync.on(stream), first, first + count,
                                     thrust::make_discard_iterator(), span_at{}, join{strangers.begin()});
  }
  EXPECT_EQ(strangers.now().front(), 0);
}

TEST_F(OneLaunch, ScansByKey)
{
  expect_as_stock<affine>([](auto on, auto r) {
    return thrust::inclusive_scan_by_key(on, r.in, r.end, r.more, r.out, is_alike{}, compose{});
  });
  expect_as_stock<unsigned>(
    [](auto on, auto r) { return thrust::exclusive_scan_by_key(on, r.in, r.end, r.more, r.more, 9U); });
}

TEST_F(OneLaunch, ScanByKeyMayOverwriteItsKeys)
{
  expect_as_stock<unsigned>(
    [](auto on, auto r) { return thrust::exclusive_scan_by_key(on, r.in, r.end, r.more, r.in, 9U); });
}

TEST_F(OneLaunch, ReduceByKey)
{
  expect_as_stock<affine>([](auto on, auto r) {
    return thrust::reduce_by_key(on, r.in, r.end, r.more, r.out, r.other_out, is_alike{}, compose{}).second;
  });
  expect_as_stock<unsigned short>([](auto on, auto r) {
    return thrust::reduce_by_key(on, r.in, r.end, r.more, thrust::make_discard_iterator(), r.out).second;
  });
}

// In one tile, stock's order does not change from run to run.
TEST_F(OneLaunch, ReduceByKeyRoundsAsStock)
{
  expect_as_stock<float>(
    [](auto on, auto r) { return thrust::reduce_by_key(on, r.in, r.end, r.more, r.out, r.other_out).first; },
    {values::moderate, 1, 0, 1000});
}

} // namespace
} // namespace test
