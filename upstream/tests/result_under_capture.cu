// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Under par_nosync, a call that waits for its result invalidates no graph capture.

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/set_operations.h>
#include <thrust/system/system_error.h>
#include <thrust/transform_reduce.h>
#include <thrust/unique.h>

#include <cuda/std/functional>

#include <unittest/unittest.h>

#include <cstddef>
#include <string>
#include <vector>

namespace
{

struct is_odd
{
  __host__ __device__ bool operator()(int value) const
  {
    return value % 2 != 0;
  }
};

// The call takes a policy, seven keys and room for output. Under capture it must throw, with a message that holds
// `advice`.
template <class Call>
void expect_result_or_refusal(std::ptrdiff_t expected, const std::string& advice, Call call)
{
  thrust::device_vector<int> keys = std::vector<int>{1, 1, 2, 3, 3, 3, 4};
  thrust::device_vector<int> room(20);
  const auto run = [&] {
    return static_cast<std::ptrdiff_t>(
      call(thrust::cuda::par_nosync.on(cudaStreamPerThread), keys.data(), room.data()));
  };
  std::string message;
  cudaGraph_t graph = nullptr;
  std::size_t nodes = 1;

  ASSERT_EQUAL(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal), cudaSuccess);
  try
  {
    run();
  }
  catch (const thrust::system_error& error)
  {
    message = error.what();
  }
  ASSERT_EQUAL(cudaStreamEndCapture(cudaStreamPerThread, &graph), cudaSuccess);
  ASSERT_EQUAL(cudaGraphGetNodes(graph, nullptr, &nodes), cudaSuccess);
  ASSERT_EQUAL(cudaGraphDestroy(graph), cudaSuccess);
  ASSERT_EQUAL(nodes, std::size_t{0});
  ASSERT_EQUAL(message.find(advice) != std::string::npos ? advice : message, advice);
  ASSERT_EQUAL(run(), expected);
}

} // namespace

void TestReductionsGiveTheirResultOrRefuseACapture()
{
  expect_result_or_refusal(17, "cub::DeviceReduce::Reduce", [](auto policy, auto keys, auto /*room*/) {
    return thrust::reduce(policy, keys, keys + 7);
  });
  expect_result_or_refusal(5, "cub::DeviceReduce::TransformReduce", [](auto policy, auto keys, auto /*room*/) {
    return thrust::transform_reduce(policy, keys, keys + 7, is_odd{}, 0, cuda::std::plus<int>{});
  });
  expect_result_or_refusal(4, "cub::DeviceReduce::ReduceByKey", [](auto policy, auto keys, auto room) {
    const auto values = keys;
    return thrust::reduce_by_key(policy, keys, keys + 7, values, room, room + 10).first - room;
  });
  expect_result_or_refusal(6, "ArgMax", [](auto policy, auto keys, auto /*room*/) {
    return thrust::max_element(policy, keys, keys + 7) - keys;
  });
}
DECLARE_UNITTEST(TestReductionsGiveTheirResultOrRefuseACapture);

void TestSelectionsGiveTheirResultOrRefuseACapture()
{
  expect_result_or_refusal(5, "cub::DeviceSelect::If", [](auto policy, auto keys, auto room) {
    return thrust::copy_if(policy, keys, keys + 7, room, is_odd{}) - room;
  });
  expect_result_or_refusal(5, "cub::DevicePartition::If", [](auto policy, auto keys, auto /*room*/) {
    return thrust::partition(policy, keys, keys + 7, is_odd{}) - keys;
  });
  expect_result_or_refusal(4, "cub::DeviceSelect::Unique", [](auto policy, auto keys, auto room) {
    return thrust::unique_copy(policy, keys, keys + 7, room) - room;
  });
  expect_result_or_refusal(4, "cub::DeviceSelect::UniqueByKey", [](auto policy, auto keys, auto room) {
    const auto values = keys;
    return thrust::unique_by_key_copy(policy, keys, keys + 7, values, room, room + 10).first - room;
  });
  expect_result_or_refusal(3, "make the call outside the capture", [](auto policy, auto keys, auto room) {
    return thrust::set_intersection(policy, keys, keys + 7, keys + 1, keys + 4, room) - room;
  });
}
DECLARE_UNITTEST(TestSelectionsGiveTheirResultOrRefuseACapture);

void TestSearchesGiveTheirResultOrRefuseACapture()
{
  expect_result_or_refusal(3, "cub::Device", [](auto policy, auto keys, auto /*room*/) {
    return thrust::find(policy, keys, keys + 7, 3) - keys;
  });
  expect_result_or_refusal(6, "make the call outside the capture", [](auto policy, auto keys, auto /*room*/) {
    return thrust::upper_bound(policy, keys, keys + 7, 3) - keys;
  });
}
DECLARE_UNITTEST(TestSearchesGiveTheirResultOrRefuseACapture);

void TestCallWithAResultSparesAnotherStreamsCapture()
{
  const thrust::device_vector<int> values(10, 3);
  const auto policy     = thrust::cuda::par_nosync.on(cudaStreamPerThread);
  cudaStream_t captured = nullptr;
  cudaGraph_t graph     = nullptr;
  ASSERT_EQUAL(thrust::reduce(policy, values.begin(), values.end()), 30); // Loads the kernels.
  ASSERT_EQUAL(cudaStreamCreateWithFlags(&captured, cudaStreamNonBlocking), cudaSuccess);

  ASSERT_EQUAL(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal), cudaSuccess);
  const int sum = thrust::reduce(policy, values.begin(), values.end());
  ASSERT_EQUAL(cudaStreamEndCapture(captured, &graph), cudaSuccess);
  ASSERT_EQUAL(sum, 30);
  ASSERT_EQUAL(cudaGraphDestroy(graph), cudaSuccess);
  ASSERT_EQUAL(cudaStreamDestroy(captured), cudaSuccess);
}
DECLARE_UNITTEST(TestCallWithAResultSparesAnotherStreamsCapture);
