// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The table finds what it holds, and a bin hands its blocks out only within its rules.

#include <cuda/__stream_pool/bin.h>
#include <cuda/__stream_pool/record_table.h>

#include <unittest/unittest.h>

#include <cstdint>

void TestTableFindsItsRecordsAsItGrows()
{
  cccl_async::record_table table;
  for (std::uint64_t key = 1; key <= 1000; ++key)
  {
    ASSERT_EQUAL(table.add<cccl_async::block>(key) != nullptr, true);
  }
  table.remove(*table.find(500));
  for (std::uint64_t key = 1; key <= 1001; ++key)
  {
    ASSERT_EQUAL(table.find(key) != nullptr, key != 500 && key != 1001);
  }
  table.delete_records<cccl_async::block>();
}
DECLARE_UNITTEST(TestTableFindsItsRecordsAsItGrows);

void TestSizeClassIsTheSmallestThatFits()
{
  for (std::size_t bytes = 1; bytes < std::size_t{1} << 30U; bytes += 1 + (bytes / 7))
  {
    const unsigned size_class = cccl_async::size_class_of(bytes);
    ASSERT_EQUAL(cccl_async::bytes_in(size_class) >= bytes && cccl_async::bytes_in(size_class - 1) < bytes, true);
  }
}
DECLARE_UNITTEST(TestSizeClassIsTheSmallestThatFits);

void TestBinKeepsToItsAllowanceAndItsFence()
{
  ASSERT_EQUAL(cudaFree(nullptr), cudaSuccess); // Starts the context.
  cccl_async::runtime::context context = nullptr;
  ASSERT_EQUAL(cccl_async::runtime::stream_context(cudaStreamPerThread, context), cudaSuccess);
  cccl_async::block freed;
  freed.memory.bytes = 512;
  freed.memory.home  = cccl_async::context_stamp::of(context);
  cccl_async::bin bin;
  bin.set_home(freed.memory.home);

  ASSERT_EQUAL(bin.push(freed, cudaStreamPerThread), false);
  bin.allowance = 512;
  ASSERT_EQUAL(bin.push(freed, cudaStreamPerThread) && bin.has_fenced_blocks(), true);
  ASSERT_EQUAL(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
  ASSERT_EQUAL(bin.pop_finished(1) == &freed, true);

  // Without a fence, only the bin's own stream may have the block.
  bin.unfenced_allowance = 512;
  ASSERT_EQUAL(bin.push(freed, cudaStreamPerThread), true);
  ASSERT_EQUAL(bin.pop_finished(1) == nullptr, true);
  ASSERT_EQUAL(bin.pop(1) == &freed, true);
  bin.drop_fence_if_empty();
}
DECLARE_UNITTEST(TestBinKeepsToItsAllowanceAndItsFence);
