// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A stream pool is a memory resource, which hands a block out again only where that is safe.

#include <cuda/stream_pool>

#include <unittest/unittest.h>

#include <new>

void TestPoolReusesABlockOnlyOnItsOwnStream()
{
  int device = -1;
  ASSERT_EQUAL(cudaGetDevice(&device), cudaSuccess);
  const cuda::mr::stream_pool pool{device};
  const cuda::stream_ref own{cudaStreamPerThread};
  const cuda::stream_ref other{cudaStreamLegacy};

  void* const first = pool.allocate(own, 1000);
  pool.deallocate(own, first, 1000);
  void* const elsewhere = pool.allocate(other, 1000);
  void* const again     = pool.allocate(own, 1000);
  pool.deallocate(other, elsewhere, 1000);
  pool.deallocate(own, again, 1000);

  ASSERT_EQUAL(again == first && elsewhere != first, true);
  ASSERT_EQUAL(pool.statistics().hits, std::size_t{1});
  ASSERT_EQUAL(pool.statistics().in_use_bytes, std::size_t{0});
}
DECLARE_UNITTEST(TestPoolReusesABlockOnlyOnItsOwnStream);

void TestPoolRefusesWhatItCannotServe()
{
  int device = -1;
  ASSERT_EQUAL(cudaGetDevice(&device), cudaSuccess);
  const cuda::mr::stream_pool pool{device};
  ASSERT_THROWS(static_cast<void>(pool.allocate_sync(std::size_t{1} << 50U)), std::bad_alloc);
  ASSERT_THROWS(static_cast<void>(pool.allocate_sync(1000, 3)), std::bad_alloc);
  ASSERT_EQUAL(cudaGetLastError(), cudaSuccess);
}
DECLARE_UNITTEST(TestPoolRefusesWhatItCannotServe);

void TestPoolAsksItsHandlerBeforeItGivesUp()
{
  int device        = -1;
  std::size_t idle  = 0;
  std::size_t total = 0;
  ASSERT_EQUAL(cudaGetDevice(&device), cudaSuccess);
  ASSERT_EQUAL(cudaMemGetInfo(&idle, &total), cudaSuccess);
  const cuda::mr::stream_pool pool{device};
  int requests = 0;
  pool.set_out_of_memory_handler([&requests](std::size_t /*bytes*/) { return ++requests < 3; });

  // The device has this much, but the context holds some of it.
  ASSERT_THROWS(static_cast<void>(pool.allocate_sync(total - (1 << 20))), std::bad_alloc);
  ASSERT_EQUAL(requests, 3);
}
DECLARE_UNITTEST(TestPoolAsksItsHandlerBeforeItGivesUp);
