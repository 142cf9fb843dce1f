// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Under par_nosync, a call that waits for its result invalidates no graph capture.

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/system/system_error.h>

#include <unittest/unittest.h>

void TestCallWithAResultRefusesACapture()
{
  const thrust::device_vector<int> values(10, 3);
  const auto policy = thrust::cuda::par_nosync.on(cudaStreamPerThread);
  cudaGraph_t graph = nullptr;

  ASSERT_EQUAL(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal), cudaSuccess);
  ASSERT_THROWS(static_cast<void>(thrust::reduce(policy, values.begin(), values.end())), thrust::system_error);
  ASSERT_EQUAL(cudaStreamEndCapture(cudaStreamPerThread, &graph), cudaSuccess);
  ASSERT_EQUAL(cudaGraphDestroy(graph), cudaSuccess);
}
DECLARE_UNITTEST(TestCallWithAResultRefusesACapture);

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
