// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The cache gives a block back to the stream that freed it, and holds no more than its limit.

#include <cuda/__cccl_async/stream_state.h>
#include <cuda/__stream_pool/cache.h>

#include <unittest/unittest.h>

#include <array>

void TestCacheServesOneStreamWithinItsLimit()
{
  constexpr std::size_t bytes = 1024;
  alignas(256) static std::array<std::array<char, bytes>, 5> storage{}; // The cache never touches a block's memory.
  const cccl_async::stream_state stream = cccl_async::inspect_stream(cudaStreamPerThread);
  cccl_async::allocation memory;
  memory.bytes = bytes;
  memory.home  = cccl_async::context_stamp::of(cccl_async::locate_stream(stream).context);
  cccl_async::cache cache;
  cache.set_limit(4 * bytes);

  for (auto& each : storage)
  {
    cccl_async::allocation lost;
    ASSERT_EQUAL(cache.add(each.data(), memory, cache.class_for(bytes), lost), true);
    ASSERT_EQUAL(cache.admit(*cache.find(each.data()), stream), &each != &storage.back());
  }
  ASSERT_EQUAL(cache.take(stream.id + 1, bytes, 256) == nullptr, true);
  ASSERT_EQUAL(cache.take(stream.id, bytes, 256) == storage[3].data(), true);
  ASSERT_EQUAL(cache.put(*cache.find(storage[3].data()), stream), true);

  ASSERT_EQUAL(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
  ASSERT_EQUAL(cache.evict_all(true).busy == nullptr, true);
  ASSERT_EQUAL(cache.granted_bytes(), std::size_t{0});
}
DECLARE_UNITTEST(TestCacheServesOneStreamWithinItsLimit);
