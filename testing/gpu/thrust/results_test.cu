// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Calls that return a value. blocking_test.cpp counts the waits of every algorithm.

#include "gpu/support/device_backend.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/keys.h"
#include "gpu/support/runtime_spy.h"
#include "support/environment.h"
#include "support/opted_in.h"
#include "support/threads.h"

#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/reduce.h>
#include <thrust/transform_reduce.h>

#include <cuda/std/bit>

namespace test
{
namespace
{

using thrust::cuda::par;
using thrust::cuda::par_nosync;
using index   = long long;
using Results = GpuTest;

const thrust::counting_iterator<index> zero{0};

// Each call's answer differs from the last one's, which a slot that is read too early would still hold.
template <class Policy>
bool sums_right(const Policy& policy)
{
  static std::atomic<index> calls{0};
  const index count = 50000 + calls++;
  return thrust::reduce(policy, zero, zero + count) == count * (count - 1) / 2;
}

struct counts
{
  int waits;
  int copies;

  bool operator==(const counts& other) const
  {
    return waits == other.waits && copies == other.copies;
  }
};

constexpr counts once{1, 0};
constexpr counts as_stock{2, 1};

template <class Policy>
counts steps_behind_a_gate(const Policy& policy, cudaStream_t stream)
{
  EXPECT_TRUE(sums_right(policy));
  const gate held{stream, std::chrono::milliseconds{20}};
  runtime_spy spy;
  EXPECT_TRUE(sums_right(policy));
  return {spy.waits, spy.copies};
}

TEST_F(Results, EveryFormOfThePolicyWaitsOnceAndCopiesNothing)
{
  device_backend memory;
  EXPECT_EQ(steps_behind_a_gate(par_nosync, default_handle()), once);
  EXPECT_EQ(steps_behind_a_gate(par_nosync(synchronous_allocator{memory}).on(stream), stream), once);
  EXPECT_EQ(steps_behind_a_gate(opted_in{}.on(stream), stream), once);
  for (cudaStream_t on : {stream, cudaStreamLegacy, cudaStreamPerThread})
  {
    EXPECT_EQ(steps_behind_a_gate(par_nosync.on(on), on), once);
  }
  // In a program with per-thread streams, stream 0 may mean either, and only a copy orders both.
  EXPECT_EQ(steps_behind_a_gate(par_nosync.on(nullptr), nullptr), (per_thread ? counts{1, 1} : once));
}

struct derived : thrust::cuda_cub::execute_on_stream_nosync_base<derived>
{};

struct with_own_wait : thrust::cuda_cub::execute_on_stream_nosync_base<with_own_wait>
{
  using temporary_storage = thrust::cuda::use_stream_pool;

  static inline int waits = 0;

  friend cudaError_t synchronize_stream(with_own_wait& /*policy*/)
  {
    ++waits;
    return cudaSuccess;
  }
};

TEST_F(Results, OtherPoliciesKeepStocksPathAndTheirOwnWait)
{
  EXPECT_EQ(steps_behind_a_gate(par.on(stream), stream), as_stock);
  EXPECT_EQ(steps_behind_a_gate(derived{}.on(stream), stream), as_stock);
  EXPECT_EQ(steps_behind_a_gate(with_own_wait{}.on(stream), stream), (counts{1, 1}));
  EXPECT_EQ(with_own_wait::waits, 2);
}

TEST_F(Results, StreamZeroIsWaitedForInAProgramThatAlsoHasPerThreadUnits)
{
  expect_in_new_process([] {
    cccl_async::per_thread_streams_in_use = true; // As such a unit does. This one launches on the legacy stream.
    return steps_behind_a_gate(par_nosync.on(nullptr), cudaStreamLegacy).waits == 1 && !HasFailure();
  });
}

TEST_F(Results, FirstCallDoesNotWaitForAnotherStream)
{
  const scoped_variable loaded{"CUDA_MODULE_LOADING", "EAGER"}; // Loading a kernel would wait.
  expect_in_new_process([&] {
    const stream_owner other = make_stream();
    const gate elsewhere{other.get()};
    runtime_spy spy;
    return sums_right(par_nosync.on(stream)) && spy.pinned_allocations == 1 && elsewhere.is_shut();
  });
}

TEST_F(Results, MachineThatCannotMapHostMemoryTakesStocksPathAndIsAskedOnce)
{
  expect_in_new_process([&] {
    runtime_spy spy;
    spy.refuses_pinned_memory = true;
    const bool right          = sums_right(par_nosync.on(stream)) && sums_right(par_nosync.on(stream));
    return right && spy.pinned_allocations == 1 && spy.copies == 2 && cudaGetLastError() == cudaSuccess;
  });
}

TEST_F(Results, ThreadsGetTheirOwnValuesFromNoMoreSlotsThanThreads)
{
  constexpr int threads = 8;
  runtime_spy spy;
  for (int generation = 0; generation < 4; ++generation)
  {
    on_threads(threads, [&](int thread) {
      for (int call = 0; call < (under_a_tool() ? 5 : 500); ++call)
      {
        ASSERT_TRUE(sums_right(par_nosync.on(thread % 2 == 0 ? stream : cudaStreamPerThread)));
      }
    });
  }
  EXPECT_LE(spy.pinned_allocations, 2 * threads); // A search can miss a slot that is given back behind it.
}

TEST_F(Results, SlotIsNotGivenBackWhileAFailedCallsKernelMayWriteToIt)
{
  ASSERT_TRUE(sums_right(par_nosync.on(stream)));
  const gate held{stream, gate::brief};
  runtime_spy spy;
  spy.fails_next_wait = true;
  EXPECT_THAT(refusal_of<thrust::system_error>([&] { return sums_right(par_nosync.on(stream)); }),
              HasSubstr("failed to synchronize"));
  EXPECT_FALSE(held.is_shut());
  EXPECT_TRUE(sums_right(par_nosync.on(stream)));
  EXPECT_EQ(spy.pinned_allocations, 0);
}

struct wobble
{
  __host__ __device__ float operator()(index position) const
  {
    return 1.0F / static_cast<float>((position * 7919 % 1013) - 506 | 1);
  }
};

TEST_F(Results, FloatingPointSumsAreStocksBitForBit)
{
  for (const index count : {0, 1, 1000, 4097, 100003, 9000001})
  {
    const auto sum = [&](const auto& policy) {
      return cuda::std::bit_cast<unsigned>(
        thrust::transform_reduce(policy, zero, zero + count, wobble{}, -0.0F, cuda::std::plus<float>{}));
    };
    EXPECT_EQ(sum(par_nosync.on(stream)), sum(par.on(stream))) << count;
  }
}

template <std::size_t Count, std::size_t Alignment>
struct alignas(Alignment) plain
{
  cuda::std::array<index, Count> terms;
};

// Its bytes alone are not a copy of it.
struct self_aware
{
  __host__ __device__ self_aware() {} // NOLINT(modernize-use-equals-default)

  __host__ __device__ self_aware(const self_aware& other)
      : terms(other.terms)
  {}

  __host__ __device__ self_aware& operator=(const self_aware& other) // NOLINT(bugprone-unhandled-self-assignment)
  {
    terms = other.terms;
    return *this;
  }

  cuda::std::array<index, 1> terms{};
  const self_aware* self = this;
};

// Makes a value whose first and last terms count, and adds two.
template <class T>
struct ends
{
  __host__ __device__ T operator()(index term) const
  {
    T made{};
    made.terms.front() = made.terms.back() = term;
    return made;
  }

  __host__ __device__ T operator()(const T& left, const T& right) const
  {
    return (*this)(left.terms.front() + right.terms.back());
  }
};

template <class T>
int waits_to_sum(cudaStream_t stream)
{
  runtime_spy spy;
  const T sum = thrust::transform_reduce(par_nosync.on(stream), zero, zero + 100000, ends<T>{}, T{}, ends<T>{});
  EXPECT_EQ(sum.terms.front(), 4999950000);
  EXPECT_EQ(sum.terms.back(), 4999950000);
  return spy.waits;
}

TEST_F(Results, TypesThatDoNotFitASlotOrAreNotPlainBytesTakeStocksPath)
{
  EXPECT_EQ((waits_to_sum<plain<32, 128>>(stream)), 1);
  EXPECT_GT((waits_to_sum<plain<33, 8>>(stream)), 1);
  EXPECT_GT(waits_to_sum<self_aware>(stream), 1);
}

struct at_least
{
  __host__ __device__ bool operator()(index position) const
  {
    return position >= least;
  }

  index least;
};

TEST_F(Results, RangesPastTwoToThe31)
{
  constexpr index count = (index{1} << 32U) + 7;
  const auto policy     = par_nosync.on(stream);
  const thrust::discard_iterator<> nowhere;
  EXPECT_EQ(thrust::reduce(policy, zero - (count / 2), zero + (count / 2) + 2), (count / 2) + 1);
  EXPECT_EQ(thrust::copy_if(policy, zero, zero + count, nowhere, at_least{3}) - nowhere, count - 3);
  EXPECT_EQ(*thrust::max_element(policy, zero, zero + count), count - 1);
  EXPECT_EQ(*thrust::find_if(policy, zero, zero + count, at_least{count - 2}), count - 2);
}

constexpr index interval = index{1} << 20U;

TEST_F(Results, FindGivesTheFirstMatchWhereverItsPassesEnd)
{
  constexpr index count = (40 * interval) + 5;
  cuda::mr::workspace storage{mib}; // It keeps stock's kernels.
  for (index edge = 0; edge <= 41 * interval; edge += interval)
  {
    for (const index first : {edge - 1, edge, edge + 1})
    {
      const index expected = std::clamp(first, index{0}, count);
      EXPECT_EQ(*thrust::find_if(par_nosync.on(stream), zero, zero + count, at_least{first}), expected);
      EXPECT_EQ(*thrust::find_if(par_nosync(storage).on(stream), zero, zero + count, at_least{first}), expected);
    }
  }
}

TEST_F(Results, FindStopsAtAnEarlyMatch)
{
  cuda::mr::workspace storage{mib};
  runtime_spy spy;
  EXPECT_EQ(*thrust::find_if(par_nosync(storage).on(stream), zero, zero + (1000 * interval), at_least{5}), 5);
  EXPECT_EQ(spy.waits, 1);
}

TEST_F(Results, CallThatWaitsForNothingInStockCanStillBeCaptured)
{
  const thrust::discard_iterator<> nowhere;
  const auto select_none = [&](const auto& policy) {
    return refusal_of<std::exception>([&] { return thrust::copy_if(policy, zero, zero, nowhere, at_least{0}); });
  };
  cuda::mr::workspace storage{mib};
  select_none(par.on(stream));
  runtime_spy spy;
  select_none(par.on(stream));
  const bool stock_waits = spy.waits != 0;
  const graph captured{stream,
                       [&] { EXPECT_EQ(select_none(par_nosync(storage).on(stream)) != "no exception", stock_waits); }};
}

} // namespace
} // namespace test
