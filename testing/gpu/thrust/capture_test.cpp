// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "algorithms.h"
#include "gpu/support/gpu_test.h"

#include <thread>

namespace test
{
namespace
{

constexpr std::size_t count = 100000;

bool captures_and_replays(cudaStream_t stream, cudaStreamCaptureMode mode)
{
  const keys scanned{count, 1};
  const keys sorted{count, 2};
  const auto record = [&] {
    scan(stream, scanned);
    sort(stream, sorted);
  };
  const graph captured{stream, record, mode};
  captured.launch(stream);
  captured.launch(stream);
  return scanned.are_scanned(2) && sorted.are_sorted();
}

using Capture = GpuWithPoolsTest;

class CaptureMode : public GpuWithPoolsTest, public ::testing::WithParamInterface<cudaStreamCaptureMode>
{};
INSTANTIATE_TEST_SUITE_P(, CaptureMode,
                         ::testing::Values(cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal,
                                           cudaStreamCaptureModeRelaxed));

TEST_P(CaptureMode, WorksAsTheFirstCallOfTheProcess)
{
  expect_in_new_process([&] { return captures_and_replays(stream, GetParam()); });
}

TEST_P(CaptureMode, WorksWarm)
{
  scan(stream, keys{count});
  sort(stream, keys{count});
  EXPECT_TRUE(captures_and_replays(stream, GetParam()));
}

TEST_F(Capture, GraphReplaysOnAnotherStreamWhileEagerCallsUseTheCache)
{
  const keys eager{count, 1};
  const keys replayed{count, 2};
  const stream_owner other = make_stream();
  scan(stream, eager);
  const graph captured{stream, [&] { scan(stream, replayed); }};
  for (int step = 0; step < 200; ++step)
  {
    captured.launch(other.get());
    scan(stream, eager);
  }
  EXPECT_TRUE(eager.are_scanned(201));
  EXPECT_TRUE(replayed.are_scanned(200));
}

TEST_F(Capture, GraphAllocatesForItselfThoughTheCacheIsWarm)
{
  const keys data{count};
  scan(stream, data);
  const graph captured{stream, [&] { scan(stream, data); }};

  cudaGraphNode_t root = nullptr;
  std::size_t roots    = 1;
  check(cudaGraphGetRootNodes(captured.get(), &root, &roots));
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  check(cudaGraphNodeGetType(root, &type));
  EXPECT_EQ(type, cudaGraphNodeTypeMemAlloc);
}

using AnyCapture = GpuTest;

TEST_F(AnyCapture, FirstCallLeavesAnotherThreadsGlobalCaptureValid)
{
  expect_in_new_process([&] {
    const keys data{count};
    const stream_owner capturing = make_stream();
    const graph survivor{capturing.get(), [&] { std::thread{[&] { sort(stream, data); }}.join(); }};
    return data.are_sorted();
  });
}

TEST_F(AnyCapture, FallbackSaysWhyItCannotAndLeavesTheCaptureValid)
{
  expect_in_new_process([&] {
    setenv("CCCL_ASYNC_MODE", "sync", 1);
    const keys data{count};
    scan(stream, data);
    std::string message;
    const graph survivor{stream, [&] { message = refusal_of([&] { scan(stream, data); }); }};
    return message.find("a capturing stream needs memory pools") != std::string::npos && data.are_scanned();
  });
}

TEST_F(AnyCapture, EarlierBlockFreedInACaptureIsStillThereForReplays)
{
  void* const block = default_pool().allocate(stream, kib);
  const graph captured{stream, [&] {
                         check(cudaMemsetAsync(block, 1, kib, stream));
                         default_pool().deallocate(stream, block, kib);
                       }};
  void* const next = default_pool().allocate(stream, kib);
  EXPECT_NE(next, block);
  captured.launch(stream);
  default_pool().deallocate(stream, next, kib);
  check(cudaStreamSynchronize(stream));
}

} // namespace
} // namespace test
