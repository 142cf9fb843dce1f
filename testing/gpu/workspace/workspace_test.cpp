// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "gpu/support/gpu_test.h"
#include "gpu/thrust/algorithms.h"

#include <thread>

namespace test
{
namespace
{

using cuda::mr::workspace;

constexpr std::size_t count = 100000;

class Workspace : public GpuTest
{
protected:
  void SetUp() override
  {
    GpuTest::SetUp();
    if (!IsSkipped())
    {
      scanned = std::make_unique<keys>(count, 1);
      sorted  = std::make_unique<keys>(count, 2);
      storage = std::make_unique<workspace>(workspace::measure([&](workspace& meter) { step(stream, meter); }));
      scanned->restore();
      sorted->restore();
    }
  }

  void step(cudaStream_t on, workspace& attached) const
  {
    scan_and_sort(on, attached, *scanned, *sorted);
  }

  [[nodiscard]] bool has_stepped(int times) const
  {
    return scanned->are_scanned(times) && sorted->are_sorted();
  }

  std::unique_ptr<keys> scanned;
  std::unique_ptr<keys> sorted;
  std::unique_ptr<workspace> storage;
};

TEST_F(Workspace, GraphCanBeClonedAndInstantiatedTwice)
{
  const graph captured{stream, [&] { step(stream, *storage); }};
  cudaGraph_t copy = nullptr;
  check(cudaGraphClone(&copy, captured.get()));
  const graph clone{copy};
  cudaGraphExec_t second = nullptr;
  check(cudaGraphInstantiate(&second, captured.get()));

  captured.launch(stream);
  clone.launch(stream);
  check(cudaGraphLaunch(second, stream));
  EXPECT_TRUE(has_stepped(3));
  check(cudaGraphExecDestroy(second));
}

#if CUDART_VERSION >= 13000
TEST_F(Workspace, CallsCanBeTheBodyOfAConditionalNode)
{
  for (const unsigned condition : {0U, 1U})
  {
    cudaGraph_t outer = nullptr;
    check(cudaGraphCreate(&outer, 0));
    cudaGraphNodeParams node{cudaGraphNodeTypeConditional, {}, {}, 0};
    node.conditional.type = cudaGraphCondTypeIf;
    node.conditional.size = 1;
    check(cudaGraphConditionalHandleCreate(&node.conditional.handle, outer, condition, cudaGraphCondAssignDefault));
    cudaGraphNode_t added = nullptr;
    check(cudaGraphAddNode(&added, outer, nullptr, nullptr, 0, &node));

    cudaGraph_t body = node.conditional.phGraph_out[0];
    check(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
    step(stream, *storage);
    check(cudaStreamEndCapture(stream, &body));
    const graph conditional{outer};
    conditional.launch(stream);
    EXPECT_TRUE(condition == 1 ? has_stepped(1) : scanned->are_scanned(0));
  }
}

TEST_F(Workspace, StreamThatIsMovedBackInItsGraphStillTakesItsTurn)
{
  const graph captured{
    stream, [&] {
      step(stream, *storage);
      check(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies));
      step(stream, *storage);
    }};
  std::size_t roots = 0;
  check(cudaGraphGetRootNodes(captured.get(), nullptr, &roots));
  EXPECT_EQ(roots, 1);
}
#endif

TEST_F(Workspace, BranchesOfAGraphTakeTurns)
{
  const stream_owner branch = make_stream();
  const graph captured{stream, [&] {
                         order_streams(stream, branch.get());
                         step(stream, *storage);
                         step(branch.get(), *storage);
                         order_streams(branch.get(), stream);
                       }};
  captured.launch(stream);
  EXPECT_TRUE(has_stepped(2));
  std::size_t roots = 0;
  check(cudaGraphGetRootNodes(captured.get(), nullptr, &roots));
  EXPECT_EQ(roots, 1);
}

TEST_F(Workspace, GraphOfOneStreamStaysAChain)
{
  const graph captured{stream, [&] {
                         step(stream, *storage);
                         check(cudaMemsetAsync(sorted->begin(), 0, kib, stream));
                         step(stream, *storage);
                       }};
  std::size_t nodes = 0;
  std::size_t edges = 0;
  check(cudaGraphGetNodes(captured.get(), nullptr, &nodes));
#if CUDART_VERSION >= 13000
  check(cudaGraphGetEdges(captured.get(), nullptr, nullptr, nullptr, &edges));
#else
  check(cudaGraphGetEdges(captured.get(), nullptr, nullptr, &edges));
#endif
  EXPECT_EQ(edges, nodes - 1);
}

TEST_F(Workspace, SecondStreamWaitsItsTurnAndTheHostDoesNot)
{
  const stream_owner second = make_stream();
  gate held{stream};
  step(stream, *storage);
  step(second.get(), *storage);
  std::this_thread::sleep_for(std::chrono::milliseconds{50});
  EXPECT_EQ(cudaStreamQuery(second.get()), cudaErrorNotReady);
  EXPECT_TRUE(held.is_shut());
  held.open();
  EXPECT_TRUE(has_stepped(2));
}

TEST_F(Workspace, OneByteTooFewSaysWhatIsNeededAndLeavesTheCaptureValid)
{
  workspace small{storage->capacity() - 1};
  std::string message;
  const graph survivor{stream, [&] { message = refusal_of([&] { step(stream, small); }); }};
  EXPECT_THAT(message, HasSubstr("too small, and needs at least " + std::to_string(storage->capacity()) + " bytes"));
  EXPECT_EQ(small.used_bytes(), 0);
}

TEST_F(Workspace, InvalidatedCaptureGivesItsBlocksBack)
{
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  void* const block = storage->allocate(stream, kib);
  EXPECT_NE(cudaStreamQuery(stream), cudaSuccess);
  storage->deallocate(stream, block, kib);
  cudaGraph_t none = nullptr;
  EXPECT_EQ(cudaStreamEndCapture(stream, &none), cudaErrorStreamCaptureInvalidated);
  cudaGetLastError();
  step(stream, *storage);
  EXPECT_TRUE(has_stepped(1));
}

} // namespace
} // namespace test
