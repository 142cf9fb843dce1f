// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Selections and partitions give stock's results in one launch.

#include "against_stock.cuh"
#include "gpu/support/keys.h"

#include <thrust/copy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/unique.h>

namespace test
{
namespace
{

struct count_visit
{
  unsigned* visits;

  __device__ bool operator()(int index) const
  {
    return atomicAdd(visits + index, 1U) == 0;
  }
};

TEST_F(OneLaunch, CopyIf)
{
  expect_as_stock<short, long long>(
    [](auto on, auto r) { return thrust::copy_if(on, r.in, r.end, r.out, is_wanted{}); });
  expect_as_stock<bytes<24>>(
    [](auto on, auto r) { return thrust::copy_if(on, r.in, r.end, r.more, r.out, is_wanted{}); },
    {values::any_bits, 1, 20'000, 400'000});
}

TEST_F(OneLaunch, PredicateSeesEachElementOnce)
{
  constexpr int count = 70'001;
  const keys visits{count + 1};
  check(cudaMemsetAsync(visits.begin(), 0, (count + 1) * sizeof(unsigned), stream));
  const thrust::counting_iterator<int> first{0};
  const thrust::discard_iterator<> out;
  EXPECT_EQ(thrust::copy_if(thrust::cuda::par_nosync.on(stream), first, first + count, out, count_visit{visits.begin()})
              - out,
            count);
  std::vector<unsigned> expected(count, 1);
  expected.push_back(0);
  EXPECT_TRUE(visits.now() == expected);
}

TEST_F(OneLaunch, Remove)
{
  expect_as_stock<unsigned>([](auto on, auto r) { return thrust::remove_if(on, r.in, r.end, is_wanted{}); });
  expect_as_stock<affine>([](auto on, auto r) { return thrust::remove_if(on, r.in, r.end, r.more, is_wanted{}); });
}

TEST_F(OneLaunch, Unique)
{
  expect_as_stock<unsigned>([](auto on, auto r) { return thrust::unique(on, r.in, r.end, is_alike{}); });
  expect_as_stock<unsigned>([](auto on, auto r) { return thrust::unique_copy(on, r.in, r.end, r.out, is_alike{}); });
  expect_as_stock<unsigned long long>(
    [](auto on, auto r) { return thrust::unique_by_key(on, r.in, r.end, r.more).second; });
}

TEST_F(OneLaunch, Partition)
{
  expect_as_stock<unsigned>([](auto on, auto r) { return thrust::partition(on, r.in, r.end, is_wanted{}); });
  expect_as_stock<unsigned>([](auto on, auto r) { return thrust::stable_partition(on, r.in, r.end, is_wanted{}); });
  expect_as_stock<bytes<3>>(
    [](auto on, auto r) { return thrust::stable_partition(on, r.in, r.end, r.more, is_wanted{}); });
  expect_as_stock<unsigned>([](auto on, auto r) {
    const auto ends = thrust::partition_copy(on, r.in, r.end, r.out, r.other_out, is_wanted{});
    return std::array{ends.first, ends.second};
  });
}

} // namespace
} // namespace test
