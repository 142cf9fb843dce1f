// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Deferred calls in graphs and in loops.

#include "pipeline.cuh"

#include <thrust/system/cuda/plan_workspace.h>

namespace test
{
namespace
{

int nodes_of(cudaGraphNodeType wanted, const graph& whole)
{
  std::size_t count = 0;
  check(cudaGraphGetNodes(whole.get(), nullptr, &count));
  std::vector<cudaGraphNode_t> nodes(count);
  check(cudaGraphGetNodes(whole.get(), nodes.data(), &count));
  return static_cast<int>(std::count_if(nodes.begin(), nodes.end(), [&](cudaGraphNode_t node) {
    cudaGraphNodeType type{};
    check(cudaGraphNodeGetType(node, &type));
    return type == wanted;
  }));
}

void expect_replays_to_follow_the_size(pipeline& work, const graph& whole, cudaStream_t stream)
{
  for (const std::size_t count : {100'000U, 0U, 3000U, 99'999U})
  {
    work.use_first(count);
    whole.launch(stream);
    EXPECT_TRUE(work.is_right()) << count;
  }
}

using DeferredGraph          = GpuTest;
using DeferredGraphWithPools = GpuWithPoolsTest;

TEST_F(DeferredGraphWithPools, TakesItsStorageAsAllocationNodes)
{
  pipeline work{stream, 100'000};
  const graph whole{stream, [&] { work.queue(thrust::cuda::par_nosync.on(stream)); }};
  expect_replays_to_follow_the_size(work, whole, stream);
}

TEST_F(DeferredGraph, WithAWorkspaceHasOnlyItsKernelsAndOneMemset)
{
  pipeline work{stream, 100'000};
  const auto calls = [&](cuda::mr::workspace& with) { work.queue(thrust::cuda::par_nosync(with).on(stream)); };
  cuda::mr::workspace storage{cuda::mr::workspace::measure(calls)};
  EXPECT_EQ(thrust::cuda::plan_workspace([&](auto policy) { work.queue(policy); }), storage.capacity());
  const graph whole{stream, [&] { calls(storage); }};
  EXPECT_EQ(nodes_of(cudaGraphNodeTypeKernel, whole), pipeline::launches);
  EXPECT_EQ(nodes_of(cudaGraphNodeTypeMemset, whole), 1);
  EXPECT_EQ(nodes_of(cudaGraphNodeTypeMemAlloc, whole), 0);
  expect_replays_to_follow_the_size(work, whole, stream);
}

TEST_F(DeferredGraph, SharesItsWorkspaceWithOtherWorkBetweenItsCalls)
{
  pipeline work{stream, 100'000};
  cuda::mr::workspace storage{16 * mib};
  const graph whole{stream, [&] {
                      work.queue(thrust::cuda::par_nosync(storage).on(stream));
                      void* const all = storage.allocate(stream, storage.capacity());
                      check(cudaMemsetAsync(all, 1, storage.capacity(), stream));
                      storage.deallocate(stream, all, storage.capacity());
                      work.queue(thrust::cuda::par_nosync(storage).on(stream));
                    }};
  ASSERT_EQ(nodes_of(cudaGraphNodeTypeMemset, whole), 3);
  expect_replays_to_follow_the_size(work, whole, stream);
}

TEST_F(DeferredGraph, GetIsRefusedWithTheCaptureValid)
{
  device_value<int> value{stream};
  const graph whole{stream, [&] {
                      EXPECT_THAT(refusal_of<thrust::system_error>([&] { return value.get(); }),
                                  HasSubstr("get must wait"));
                      value.set(5);
                    }};
  EXPECT_EQ(value.get(), 0);
  whole.launch(stream);
  EXPECT_EQ(value.get(), 5);
}

#if CUDART_VERSION >= 12040
struct halved
{
  __device__ unsigned operator()(unsigned value) const
  {
    return value / 2;
  }
};

using DeferredLoop = GpuTest;

// Each turn keeps the odd values, and halves them. So a value lasts a turn for each 1 at its low end.
TEST_F(DeferredLoop, RunsWhileItsConditionHoldsAndAgainWhenLaunchedAgain)
{
  const keys data{200'000};
  device_value<int> size{stream};
  device_value<std::size_t> seen{stream};
  const deferred_range live{data.begin(), 200'000, size.data()};
  const deferred::loop turns{stream, size, [&](deferred::loop::policy policy) {
                               deferred::copy_if(policy, live, live, is_odd_value{});
                               deferred::reduce(policy, deferred_range{size.data(), 1}, seen, seen);
                               deferred::transform(policy, live, live, halved{});
                               deferred::sort(policy, live);
                             }};
  const stream_owner other = make_stream();
  for (const int count : {200'000, 0, 77})
  {
    data.restore();
    const std::vector<unsigned> values = data.now();
    size.set(count);
    seen.set(0);
    order_streams(stream, other.get());
    turns.launch(other.get());
    order_streams(other.get(), stream);
    EXPECT_EQ(seen.get(), std::accumulate(values.begin(), values.begin() + count, std::size_t{0},
                                          [](std::size_t sum, unsigned value) {
                                            return sum + static_cast<std::size_t>(cuda::std::countr_one(value));
                                          }));
    EXPECT_EQ(size.get(), 0);
  }
}

TEST_F(DeferredLoop, BodyThatCannotBeRepeatedIsRefusedAndTheStreamStillWorks)
{
  device_value<int> size{1, stream};
  const auto make = [&](cudaStream_t on, const int* condition, const std::function<void()>& body) {
    return refusal_of<std::exception>(
      [&] { const deferred::loop turns{on, condition, [&](deferred::loop::policy) { body(); }}; });
  };
  EXPECT_THAT(make(stream, nullptr, [] {}), HasSubstr("null"));
  EXPECT_THAT(make(cudaStreamLegacy, size.data(), [] {}), HasSubstr("legacy"));
  EXPECT_THAT(make(stream, size.data(), [&] { static_cast<void>(size.get()); }), HasSubstr("get must wait"));
  EXPECT_THAT(make(stream, size.data(), [&] { const device_value<int> inside{stream}; }),
              HasSubstr(pools_expected() ? "before the loop" : "workspace"));
  EXPECT_THAT(make(stream, size.data(), [&] { cudaStreamSynchronize(stream); }), HasSubstr("deferred::loop"));
  const graph outer{stream, [&] { EXPECT_THAT(make(stream, size.data(), [] {}), HasSubstr("outside the capture")); }};
  EXPECT_EQ(size.get(), 1);
}
#endif

} // namespace
} // namespace test
