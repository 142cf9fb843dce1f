// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Algorithms under the policies that wait, with the scope at `all`. The blocking tests take each algorithm in turn.

#include "gpu/support/beside_capture.h"
#include "gpu/support/device_backend.h"
#include "gpu/support/own_context.h"
#include "gpu/support/runtime_spy.h"
#include "scope_test.h"
#include "support/allocators.h"
#include "support/threads.h"

#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/default_resource.h>
#include <thrust/transform_reduce.h>

namespace test
{
namespace
{

using ScopedCalls = ScopeTest;

template <class... Policy>
void expect_no_allocation_once_warm(const Policy&... policy)
{
  // Few elements need storage for stock's sort alone. More need scratch for our sort and reduction, and the sort's
  // buffers.
  for (const auto& [count, blocks] : {std::pair{1000, 1U}, std::pair{300000, 3U}})
  {
    EXPECT_TRUE(does_a_job(count, policy...));
    const std::size_t hits   = default_pool().statistics().hits;
    const std::size_t before = driver_allocations();
    runtime_spy spy;
    EXPECT_TRUE(does_a_job(count, policy...));
    EXPECT_EQ(spy.allocations + spy.frees + spy.copies_to_pageable_memory, 0);
    EXPECT_EQ(spy.waits, 7); // One for each step of the job.
    EXPECT_EQ(default_pool().statistics().hits, hits + blocks);
    EXPECT_EQ(driver_allocations(), before);
  }
}

TEST_F(ScopedCalls, WarmJobAllocatesNothingAndWaitsOnceForEachStep)
{
  expect_no_allocation_once_warm();
  expect_no_allocation_once_warm(thrust::device);
  expect_no_allocation_once_warm(thrust::cuda::par.on(stream));
}

TEST_F(ScopedCalls, WithTheScopeAtNosyncThePoolIsLeftAlone)
{
  cuda::mr::set_stream_pool_scope(cuda::mr::stream_pool_scope::nosync);
  const auto before = default_pool().statistics();
  EXPECT_TRUE(does_a_job(1000));
  EXPECT_EQ(default_pool().statistics().driver_allocations, before.driver_allocations);
  EXPECT_EQ(default_pool().statistics().hits, before.hits);
}

TEST_F(ScopedCalls, StorageGoesBackWhereItCameFromWhenTheScopeChanges)
{
  using cuda::mr::stream_pool_scope;
  thrust::cuda::tag system;
  const std::size_t before = default_pool().statistics().in_use_bytes;
  for (const stream_pool_scope later : {stream_pool_scope::nosync, stream_pool_scope::all})
  {
    const thrust::detail::temporary_array<int, thrust::cuda::tag> storage{system, 1000};
    EXPECT_EQ(default_pool().statistics().in_use_bytes > before, later == stream_pool_scope::nosync);
    cuda::mr::set_stream_pool_scope(later);
  }
  EXPECT_EQ(default_pool().statistics().in_use_bytes, before);
}

struct policy_with_own_buffers : thrust::device_execution_policy<policy_with_own_buffers>
{
  int* buffer;
  int* calls;

  template <class T>
  friend auto get_temporary_buffer(policy_with_own_buffers& policy, std::ptrdiff_t count)
  {
    ++*policy.calls;
    return cuda::std::pair{reinterpret_cast<T*>(policy.buffer), count};
  }

  template <class Pointer>
  friend void return_temporary_buffer(policy_with_own_buffers& policy, Pointer /*buffer*/, std::ptrdiff_t /*count*/)
  {
    ++*policy.calls;
  }
};

TEST_F(ScopedCalls, UsersOwnStorageIsUsedAsBefore)
{
  const ints ones(1000, 1);
  ints buffer(100000);
  const auto before = default_pool().statistics();

  int calls = 0;
  policy_with_own_buffers own{};
  own.buffer = buffer.data().get();
  own.calls  = &calls;
  EXPECT_EQ(thrust::reduce(own, ones.begin(), ones.end()), 1000);
  EXPECT_EQ(calls, 2);

  device_backend memory;
  runtime_spy spy;
  EXPECT_EQ(thrust::reduce(thrust::cuda::par(synchronous_allocator{memory}), ones.begin(), ones.end()), 1000);
  EXPECT_EQ(spy.copies_to_pageable_memory, 1);
  EXPECT_EQ(default_pool().statistics().hits + default_pool().statistics().misses, before.hits + before.misses);
}

TEST_F(ScopedCalls, DefaultResourceServesAlgorithmsButNotVectors)
{
  cuda::mr::stream_pool other{0};
  thrust::cuda::set_default_resource(0, cuda::mr::stream_pool_ref{other});
  EXPECT_TRUE(does_a_job(1000));
  thrust::cuda::reset_default_resource(0);
  EXPECT_EQ(other.statistics().hits + other.statistics().misses, 2);
  EXPECT_EQ(other.statistics().in_use_bytes, 0);
}

TEST_F(ScopedCalls, CaptureFailsAsItDoesWithStock)
{
  const ints ones(1000, 1);
  const auto failure_of = [&](const auto& call) {
    call();
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    std::string message = refusal_of(call);
    cudaGraph_t made    = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(stream, &made), cudaErrorStreamCaptureInvalidated);
    cudaGetLastError();
    return message;
  };
  const auto failures = [&] {
    return failure_of([&] { return thrust::reduce(thrust::cuda::par.on(stream), ones.begin(), ones.end()); })
           + failure_of([&] { return thrust::reduce(ones.begin(), ones.end()); })
           + failure_of([] { return ints(1000).size(); });
  };
  const std::string ours = failures();
  cuda::mr::set_stream_pool_scope(cuda::mr::stream_pool_scope::nosync);
  EXPECT_EQ(ours, failures());
}

TEST_F(ScopedCalls, JobHarmsNoOtherThreadsCapture)
{
  for (int turn = 0; turn < 3; ++turn)
  {
    expect_harmless_to_a_capture(another_thread, [] { EXPECT_TRUE(does_a_job(300000)); });
  }
}

TEST_F(ScopedCalls, ThreadsGetRightResults)
{
  on_threads(8, [](int thread) {
    const stream_owner own = make_stream();
    for (int turn = 0; turn < (under_a_tool() ? 4 : 100); ++turn)
    {
      const int count = 50000 + (1000 * ((thread + turn) % 8));
      EXPECT_TRUE(thread % 2 == 0 ? does_a_job(count) : does_a_job(count, thrust::cuda::par.on(own.get())));
    }
  });
}

TEST_F(ScopedCalls, WorkAgainAfterADeviceReset)
{
  expect_in_new_process([] {
    bool right = true;
    for (int life = 0; life < 3; ++life)
    {
      right = right && does_a_job(300000) && does_a_job(300000) && cudaGetLastError() == cudaSuccess;
      check(cudaDeviceReset());
    }
    check(cudaFree(nullptr));
    default_pool().trim();
    return right && default_pool().reserved_bytes() == 0;
  });
}

#if CUDART_VERSION >= 12050
TEST_F(ScopedCalls, WorkInContextsOfTheProgramsOwn)
{
  EXPECT_TRUE(does_a_job(300000));
  const std::size_t idle = default_pool().statistics().idle_vector_bytes;
  for (int life = 0; life < 2; ++life)
  {
    const own_context own;
    EXPECT_TRUE(does_a_job(300000));
    EXPECT_TRUE(does_a_job(300000));
  }
  EXPECT_EQ(default_pool().statistics().idle_vector_bytes, idle);
  EXPECT_TRUE(does_a_job(300000));
}
#endif

struct trap
{
  __device__ int operator()(int /*index*/) const
  {
    __trap();
    return 0;
  }
};

TEST_F(ScopedCalls, KernelsFaultIsASystemErrorAndThenAllocationFails)
{
  expect_in_new_process([] {
    const thrust::counting_iterator<int> first{0};
    const auto fault = [&] { return thrust::transform_reduce(first, first + 9, trap{}, 0, cuda::std::plus<>{}); };
    return does_a_job(1000) && refusal_of<thrust::system_error>(fault) != "no exception"
           && refusal_of([] { return ints(1000).size(); }) != "no exception";
  });
}

} // namespace
} // namespace test
