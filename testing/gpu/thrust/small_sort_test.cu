// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A sort that fits one block writes straight back to its input.

#include "algorithms.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/runtime_spy.h"

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/host_vector.h>
#include <thrust/sort.h>

namespace test
{
namespace
{

using SmallSort = GpuTest;

// On both sides of every size that a tile could have, and with more tiles than a GPU holds at once.
std::vector<std::size_t> sizes_around_a_tile()
{
  std::vector<std::size_t> sizes{0, 1, 2, 33, under_a_tool() ? 100000U : 1U << 23};
  for (std::size_t edge = 256; edge <= 10240; edge += under_a_tool() ? 4608 : 256)
  {
    sizes.insert(sizes.end(), {edge, edge + 1});
  }
  return sizes;
}

TEST_F(SmallSort, QueuesNoCopy)
{
  const keys data{1024, 1};
  const keys values{1024, 1};
  runtime_spy spy;
  sort_by_key(stream, data, values);
  EXPECT_EQ(spy.copies, 0);
  EXPECT_TRUE(data.are_sorted());
  EXPECT_TRUE(values.are_sorted());
}

TEST_F(SmallSort, KeysAreRightAtEverySize)
{
  for (const std::size_t size : sizes_around_a_tile())
  {
    const keys data{size};
    sort(stream, data);
    EXPECT_TRUE(data.are_sorted()) << size;
  }
}

// One-byte keys take an odd number of passes, so larger sorts still need the copy back.
TEST_F(SmallSort, PairsAreRightAndStableAtEverySize)
{
  for (const std::size_t size : sizes_around_a_tile())
  {
    thrust::host_vector<signed char> bytes(size);
    thrust::host_vector<double> places(size);
    std::generate(bytes.begin(), bytes.end(),
                  [random = std::mt19937{size}]() mutable { return static_cast<signed char>(random()); });
    std::iota(places.begin(), places.end(), 0.0);
    thrust::device_vector<signed char> device_bytes = bytes;
    thrust::device_vector<double> device_places     = places;
    check(cudaDeviceSynchronize());

    thrust::stable_sort_by_key(thrust::cuda::par_nosync.on(stream), device_bytes.begin(), device_bytes.end(),
                               device_places.begin(), cuda::std::greater<signed char>{});
    check(cudaStreamSynchronize(stream));
    thrust::stable_sort_by_key(bytes.begin(), bytes.end(), places.begin(), cuda::std::greater<signed char>{});
    EXPECT_TRUE(thrust::host_vector<signed char>{device_bytes} == bytes) << size;
    EXPECT_TRUE(thrust::host_vector<double>{device_places} == places) << size;
  }
}

} // namespace
} // namespace test
