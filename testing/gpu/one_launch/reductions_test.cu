// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Reductions, extrema and searches give stock's results in one launch, bit for bit.

#include "against_stock.cuh"

#include <thrust/count.h>
#include <thrust/device_ptr.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/transform_reduce.h>

namespace test
{
namespace
{

struct square
{
  __host__ __device__ float operator()(float value) const
  {
    return value * value;
  }
};

struct is_rare
{
  __host__ __device__ bool operator()(unsigned value) const
  {
    return value % 50'021 == 7;
  }
};

struct has_lower_byte
{
  template <class T>
  __host__ __device__ bool operator()(const T& one, const T& other) const
  {
    return low_byte(one) < low_byte(other);
  }
};

struct is_nearer
{
  int to;

  __host__ __device__ bool operator()(int one, int other) const
  {
    return abs(one - to) < abs(other - to);
  }
};

// Notes the highest value that it is asked about. Its shared memory keeps many of the kernel's blocks from starting.
struct is_wanted_index
{
  int wanted;
  int* highest;

  __device__ bool operator()(int value) const
  {
    constexpr int words = 10'000;
    __shared__ int ballast[words]; // NOLINT(modernize-avoid-c-arrays): device code cannot use std::array.
    if (value % 4096 == 0)
    {
      atomicAdd(&ballast[value % words], 1);
      atomicMax(highest, value);
    }
    return value == wanted;
  }
};

struct low_bits_in_place
{
  __host__ __device__ unsigned operator()(unsigned& value) const
  {
    return value &= 7U;
  }

  __host__ __device__ unsigned operator()(const unsigned& value) const
  {
    return value & 7U;
  }
};

constexpr expectation up_to_many_tiles{values::any_bits, 1, 20'000, 9'000'000};

class OneLaunchRounding : public OneLaunch
{
protected:
  // From sm_100 the order of stock's tuning is not ours, so its kernels are used.
  static expectation rounding()
  {
    int built_for = 0;
    check(cub::PtxVersion(built_for));
    return {values::moderate, 1, built_for < 1000 ? 20'000 : 0};
  }
};

TEST_F(OneLaunch, ReductionsOfIntegers)
{
  expect_as_stock<unsigned>([](auto on, auto r) { return thrust::reduce(on, r.in, r.end, 3U); }, up_to_many_tiles);
  expect_as_stock<signed char>([](auto on, auto r) { return thrust::reduce(on, r.in, r.end, 3LL); });
  expect_as_stock<bytes<3>>([](auto on, auto r) { return thrust::count_if(on, r.in, r.end, is_wanted{}); });
}

TEST_F(OneLaunch, ATransformThatChangesItsArgumentChangesACopy)
{
  expect_as_stock<unsigned>([](auto on, auto r) {
    return thrust::transform_reduce(on, r.in, r.end, low_bits_in_place{}, 0U, cuda::std::plus<>{});
  });
}

TEST_F(OneLaunchRounding, SumsAreStocks)
{
  expect_as_stock<float>([](auto on, auto r) { return thrust::reduce(on, r.in, r.end, 0.1F); }, rounding());
  expect_as_stock<double>(
    [](auto on, auto r) {
      return thrust::reduce(on, thrust::device_pointer_cast(r.in), thrust::device_pointer_cast(r.end));
    },
    rounding());
}

TEST_F(OneLaunchRounding, SumsOfProductsAreStocks)
{
  expect_as_stock<float>(
    [](auto on, auto r) { return thrust::transform_reduce(on, r.in, r.end, square{}, 0.0F, cuda::std::plus<>{}); },
    rounding());
  expect_as_stock<double>([](auto on, auto r) { return thrust::inner_product(on, r.in, r.end, r.more, 0.5); },
                          rounding());
}

TEST_F(OneLaunch, ExtremaAreTheFirstOfEquals)
{
  expect_as_stock<int>([](auto on, auto r) { return thrust::min_element(on, r.in, r.end); });
  expect_as_stock<affine>([](auto on, auto r) { return thrust::max_element(on, r.in, r.end, has_lower_byte{}); });
  expect_as_stock<short>([](auto on, auto r) {
    const auto found = thrust::minmax_element(on, r.in, r.end);
    return std::array{found.first, found.second};
  });
}

TEST_F(OneLaunch, FindGivesTheFirstMatchOrTheEnd)
{
  expect_as_stock<unsigned>(
    [](auto on, auto r) { return thrust::find_if(on, r.more, r.more + (r.end - r.in), is_rare{}); }, up_to_many_tiles);
}

TEST_F(OneLaunch, SearchesOfAnySizeAreOneLaunchAndFindStopsEarly)
{
  const int count   = under_a_tool() ? 6'000'000 : 2'000'000'000;
  const auto policy = thrust::cuda::par_nosync.on(stream);
  const thrust::counting_iterator<int> zero{0};
  void* address = nullptr;
  check(cudaMalloc(&address, sizeof(int)));
  const std::unique_ptr<int, decltype(&cudaFree)> highest{static_cast<int*>(address), &cudaFree};
  for (const int place : {0, 4095, 4'100'000, count / 2, count - 1})
  {
    check(cudaMemsetAsync(highest.get(), 0, sizeof(int), stream));
    const runtime_spy spy;
    EXPECT_EQ(*thrust::min_element(policy, zero, zero + count, is_nearer{place}), place);
    EXPECT_EQ(*thrust::find_if(policy, zero, zero + count, is_wanted_index{place, highest.get()}), place);
    EXPECT_EQ(spy.launches, 2);
    int seen = 0;
    check(cudaMemcpy(&seen, highest.get(), sizeof(int), cudaMemcpyDeviceToHost));
    EXPECT_LT(seen - place, 200'000'000);
  }
}

} // namespace
} // namespace test
