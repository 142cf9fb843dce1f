// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What our calls do to captures, apart from the algorithms, which the blocking test goes through.

#include "algorithms.h"
#include "gpu/support/beside_capture.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/memory.h"
#include "gpu/support/tracked.cuh"

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/memory.h>
#include <thrust/reduce.h>
#include <thrust/system/cuda/stream_vector.h>

namespace test
{
namespace
{

using OtherCaptures = GpuTest;
using OwnCapture    = GpuTest;
using int_vector    = thrust::cuda::stream_vector<int>;

TEST_F(OtherCaptures, SurviveAStreamVectorsWholeLife)
{
  const stream_owner other = make_stream();
  expect_harmless_to_any_capture("numbers", [&] {
    int_vector values({1, 2, 3}, stream);
    values.resize(100000, 4);
    values[1] = 7;
    values.set_stream(other.get());
    const int_vector copy(values, stream);
    EXPECT_EQ(copy[1], 7);
    EXPECT_EQ(values.to_host().back(), 4);
  });
  expect_harmless_to_any_capture("objects", [&] {
    const std::vector<tracked> on_host(5, tracked{3});
    const thrust::cuda::stream_vector<tracked> objects(on_host.begin(), on_host.end(), stream);
    EXPECT_EQ(objects[4].value, 3);
  });
  expect_harmless_to_any_capture("destroyed by another thread", [] {
    int_vector foreign = std::async(another_thread, [] { return int_vector(1000, 1, cudaStreamPerThread); }).get();
  });
}

TEST_F(OtherCaptures, SurviveEveryCallOfAPool)
{
  const auto exercise = [&](cuda::mr::stream_pool_ref pool) {
    use_once(pool, stream, mib);
    use_once(pool, stream, gib);
    pool.deallocate_sync(pool.allocate_sync(kib), kib);
    EXPECT_NE(refusal_of([&] { return pool.allocate(stream, 1024 * gib); }), "no exception");
    EXPECT_GT(pool.statistics().peak_bytes, 0U);
    pool.set_retention(pool.settings().retention / 2);
    pool.reset_peaks();
    pool.trim();
    EXPECT_EQ(pool.reserved_bytes(), 0U);
  };
  expect_harmless_to_any_capture("the default pool", [&] { exercise(default_pool()); });
  expect_harmless_to_any_capture("a pool of one's own", [&] {
    cuda::mr::stream_pool pool{0};
    exercise(pool);
    use_once(pool, stream, mib); // For the destructor.
  });
}

TEST_F(OtherCaptures, SurviveAWorkspacesWholeLife)
{
  const keys scanned{1000, 1};
  const keys sorted{1000, 2};
  expect_harmless_to_any_capture("workspace", [&] {
    const auto calls = [&](cuda::mr::workspace& storage) { scan_and_sort(stream, storage, scanned, sorted); };
    cuda::mr::workspace storage{cuda::mr::workspace::measure(calls)};
    calls(storage);
    storage.deallocate_sync(storage.allocate_sync(1), 1);
  });
  EXPECT_TRUE(scanned.are_scanned(6));
}

TEST_F(OtherCaptures, SurviveADeviceVectorOfAnotherThread)
{
  expect_harmless_to_a_capture(another_thread, [&] {
    thrust::device_vector<int> plain(1000, 2);
    thrust::device_vector<int, thrust::cuda::stream_allocator<int>> on_stream(
      10, 1, thrust::cuda::stream_allocator<int>{stream});
    on_stream.insert(on_stream.begin(), plain.begin(), plain.end());
    on_stream.erase(on_stream.begin());
    EXPECT_EQ(thrust::reduce(on_stream.begin(), on_stream.end()), 2008);
    EXPECT_EQ(on_stream[0], 2);
  });
}

// Otherwise the graph would silently lack the reduction.
TEST_F(OwnCapture, StillFailsOnACallThatForgetsItsPolicy)
{
  const thrust::device_vector<int> values(10, 1);
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_ANY_THROW(thrust::reduce(values.begin(), values.end()));
  cudaGraph_t made = nullptr;
  EXPECT_EQ(cudaStreamEndCapture(stream, &made), cudaErrorStreamCaptureInvalidated);
  cudaGetLastError();
}

TEST_F(OtherCaptures, OfABlockingStreamMakeAWaitForTheLegacyStreamARefusal)
{
  const int_vector values(10, 1, cudaStreamLegacy);
  const stream_owner blocking = make_stream(cudaStreamDefault);
  const auto sum              = [&] { return thrust::reduce(values.policy(), values.begin(), values.end()); };
  EXPECT_THAT(refusal_under_capture(blocking.get(), sum), HasSubstr("the legacy stream cannot be used while"));
  EXPECT_THAT(refusal_under_capture(blocking.get(), [&] { return values[0]; }), HasSubstr("use another stream"));
  EXPECT_EQ(sum(), 10);
}

TEST_F(OwnCapture, StreamVectorRefusesTheHostAndStreamsOutsideIt)
{
  const stream_owner outside = make_stream();
  int_vector inner(10, 1, stream);
  int_vector outer(20, 2, outside.get());
  EXPECT_THAT(refusal_under_capture(stream, [&] { return inner.to_host(); }), HasSubstr("or use cudaMemcpyAsync"));
  EXPECT_THAT(refusal_under_capture(stream, [&] { inner = {1, 2}; }), HasSubstr("or use cudaMemcpyAsync"));
  EXPECT_THAT(refusal_under_capture(stream, [&] { inner = outer; }), HasSubstr("set_stream before the capture"));
  EXPECT_THAT(refusal_under_capture(stream, [&] { outer.set_stream(stream); }), HasSubstr("set_stream before"));
  EXPECT_THAT(refusal_under_capture(stream, [&] { inner.set_stream(cudaStreamLegacy); }), HasSubstr("set_stream"));
  EXPECT_THAT(inner.to_host(), ::testing::Each(1));
  EXPECT_EQ(outer.stream(), outside.get());
}

TEST_F(OwnCapture, SpreadsToTheStreamOfAVectorThatCopiesFromIt)
{
  const stream_owner outside = make_stream();
  int_vector inner(10, 1, stream);
  int_vector outer(10, 2, outside.get());
  check(cudaDeviceSynchronize());
  graph{stream, [&] { outer = inner; }}.launch(stream);
  check(cudaStreamSynchronize(stream));
  EXPECT_THAT(outer.to_host(), ::testing::Each(1));
}

// It has only the synchronous pair of a resource.
struct waiting_resource
{
  [[nodiscard]] static void* allocate_sync(std::size_t bytes, std::size_t alignment)
  {
    return default_pool().allocate_sync(bytes, alignment);
  }

  static void deallocate_sync(void* address, std::size_t bytes, std::size_t alignment)
  {
    default_pool().deallocate_sync(address, bytes, alignment);
  }
};

TEST_F(OwnCapture, RefusesASynchronousResource)
{
  const auto policy = thrust::cuda::par_nosync(waiting_resource{}).on(stream);
  const auto borrow = [&] {
    thrust::return_temporary_buffer(policy, thrust::get_temporary_buffer<int>(policy, 1).first, 1);
  };
  EXPECT_THAT(refusal_under_capture(stream, borrow), HasSubstr("or use a stream-ordered resource"));
  expect_harmless_to_any_capture("synchronous resource", borrow);
}

TEST_F(OwnCapture, AllowsThrustMallocAndRefusesThrustFree)
{
  const auto policy = thrust::cuda::par_nosync.on(stream);
  decltype(thrust::malloc<int>(policy, 1)) block;
  const graph captured{stream, [&] {
                         block = thrust::malloc<int>(policy, 1);
                         check(cudaMemsetAsync(block.get(), 0, sizeof(int), stream));
                       }};
  EXPECT_THAT(refusal_under_capture(stream, [&] { thrust::free(policy, block); }), HasSubstr("thrust::free waits"));
  captured.launch(stream);
  expect_harmless_to_a_capture(capturing_thread, [&] { thrust::free(policy, block); });
}

} // namespace
} // namespace test
