// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// testing/gpu/blocking plans every algorithm. These are the other promises of a plan.

#include "gpu/support/beside_capture.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/keys.h"
#include "gpu/support/memory.h"

#include <thrust/copy.h>
#include <thrust/device_ptr.h>
#include <thrust/find.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/system/cuda/plan_workspace.h>

namespace test
{
namespace
{

using thrust::cuda::plan_workspace;
using Plan = GpuTest;

constexpr unsigned* no_data = nullptr;

template <class Policy>
void scan_and_sort(const Policy& policy, unsigned* first, std::size_t count)
{
  thrust::inclusive_scan(policy, first, first + count, first);
  thrust::sort(policy, first, first + count);
}

template <class Policy>
unsigned sum_twice(const Policy& policy, unsigned* first)
{
  return thrust::reduce(policy, first, first + thrust::reduce(policy, first, first + 5));
}

std::size_t planned_for(unsigned* first, std::size_t count)
{
  return plan_workspace([=](auto policy) { scan_and_sort(policy, first, count); });
}

TEST_F(Plan, NeedsNoDataAndGivesWhatARunMeasures)
{
  for (const std::size_t count : {0U, 1U, 1000U, 100000U, 5000000U})
  {
    const keys data{count + 1};
    const std::size_t measured = cuda::mr::workspace::measure([&](cuda::mr::workspace& storage) {
      scan_and_sort(thrust::cuda::par_nosync(storage).on(stream), data.begin(), count);
    });
    EXPECT_EQ(planned_for(no_data, count), measured) << count;
  }
}

TEST_F(Plan, RunsNothingAndHarmsNoCapture)
{
  const keys data{100000};
  const std::vector<unsigned> before = data.now();
  expect_harmless_to_any_capture("plan", [&] { EXPECT_GT(planned_for(data.begin(), 100000), 400000); });
  EXPECT_GT(plan_workspace([&](auto policy) { scan_and_sort(policy.on(stream), data.begin(), 100000); }), 400000);
  EXPECT_EQ(data.now(), before);
}

TEST_F(Plan, OfACopyCoversAHostsPointer)
{
  EXPECT_EQ(plan_workspace([](auto policy) { thrust::copy_n(policy, no_data + 1, 1000, no_data); }), 0);
  const keys data{1000};
  const thrust::device_ptr<unsigned> first{data.begin()};
  cuda::mr::workspace storage{
    plan_workspace(CCCL_ASYNC_THRUST(thrust::copy_n), first, 1000, static_cast<double*>(nullptr))};
  std::vector<double> wider(1000);
  thrust::copy_n(thrust::cuda::par_nosync(storage).on(stream), first, 1000, wider.data());
  EXPECT_EQ(wider.back(), data.now().back());
}

// A run's passes grow, and a plan's do not.
TEST_F(Plan, OfASearchCoversItsLongestPass)
{
  constexpr std::size_t count = std::size_t{1} << 26U;
  const keys data{count};
  check(cudaMemsetAsync(data.begin(), 0, count * sizeof(unsigned), stream));
  cuda::mr::workspace storage{plan_workspace(CCCL_ASYNC_THRUST(thrust::find), no_data, no_data + count, 1U)};
  for (int turn = 0; turn < 3; ++turn)
  {
    EXPECT_EQ(thrust::find(thrust::cuda::par_nosync(storage).on(stream), data.begin(), data.end(), 1U), data.end());
  }
}

TEST_F(Plan, OfSeveralCallsRefusesByNameOneThatWaits)
{
  const auto refusal = [](auto calls) {
    return refusal_of<std::invalid_argument>([&] { return plan_workspace(calls); });
  };
  EXPECT_THAT(refusal([](auto policy) { static_cast<void>(thrust::reduce(policy, no_data, no_data + 5)); }),
              HasSubstr("thrust::reduce"));
  std::vector<unsigned> host(5);
  EXPECT_THAT(refusal([&](auto policy) { thrust::copy_n(policy, no_data, 5, host.begin()); }),
              HasSubstr("thrust::copy"));
  EXPECT_THAT(refusal_of<std::invalid_argument>([] { return plan_workspace(CCCL_ASYNC_THRUST(sum_twice), no_data); }),
              HasSubstr("thrust::reduce"));
  EXPECT_THAT(refusal_of<std::runtime_error>([] {
                return plan_workspace([](auto policy) {
                  cudaStreamSynchronize(get_stream(policy));
                  cudaGetLastError();
                });
              }),
              HasSubstr("cannot plan these calls"));
  EXPECT_GT(planned_for(no_data, 100000), 0);
}

using WholeDevice = GpuTest;

TEST_F(WholeDevice, APlanTakesNoDeviceMemory)
{
  const std::size_t count = gib;
  planned_for(no_data, mib); // Loads the kernels.
  const std::size_t before = free_memory();
  EXPECT_GT(plan_workspace([&](auto policy) {
              const auto held = thrust::get_temporary_buffer<unsigned>(policy, static_cast<std::ptrdiff_t>(count));
              scan_and_sort(policy, held.first.get(), count);
              EXPECT_EQ(free_memory(), before);
              thrust::return_temporary_buffer(policy, held.first, held.second);
            }),
            2 * count * sizeof(unsigned));
  EXPECT_EQ(free_memory(), before);
}

} // namespace
} // namespace test
