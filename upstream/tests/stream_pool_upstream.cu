// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A pool with an upstream takes its blocks from there, caches them, and gives them all back.

#include <cuda/stream_pool>

#include <unittest/unittest.h>

void TestPoolBorrowsOnceFromItsUpstream()
{
  int loans      = 0;
  int repayments = 0;
  const cuda::stream_ref stream{cudaStreamPerThread};
  int device = -1;
  ASSERT_EQUAL(cudaGetDevice(&device), cudaSuccess);
  const cuda::mr::stream_pool pool{device};
  pool.set_upstream(
    [&loans](std::size_t bytes, cudaStream_t /*stream*/) {
      void* address = nullptr;
      loans += cudaMalloc(&address, bytes) == cudaSuccess ? 1 : 0;
      return address;
    },
    [&repayments](void* address, std::size_t /*bytes*/, cudaStream_t /*stream*/) {
      repayments += cudaFree(address) == cudaSuccess ? 1 : 0;
    });

  for (int step = 0; step < 10; ++step)
  {
    pool.deallocate(stream, pool.allocate(stream, 1000), 1000);
  }
  ASSERT_EQUAL(loans, 1);
  ASSERT_EQUAL(repayments, 0);
  ASSERT_EQUAL(pool.reset_upstream(), true);
  ASSERT_EQUAL(repayments, 1);
}
DECLARE_UNITTEST(TestPoolBorrowsOnceFromItsUpstream);
