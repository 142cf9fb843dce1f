// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Owners of streams and graphs.

#pragma once

#include "check.h"

#include <memory>

namespace test
{

using stream_owner = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;

inline stream_owner make_stream(unsigned flags = cudaStreamNonBlocking)
{
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, flags));
  return {stream, &cudaStreamDestroy};
}

class graph
{
public:
  // Captures what `record()` queues. Throws if it invalidates the capture.
  template <class Record>
  graph(cudaStream_t stream, Record record, cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal)
  {
    check(cudaStreamBeginCapture(stream, mode));
    record();
    cudaGraph_t captured     = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream, &captured);
    graph_.reset(captured);
    check(status);
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, captured));
    executable_.reset(executable);
  }

  void launch(cudaStream_t stream) const
  {
    check(cudaGraphLaunch(executable_.get(), stream));
  }

  [[nodiscard]] cudaGraph_t get() const
  {
    return graph_.get();
  }

private:
  std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph_{nullptr, &cudaGraphDestroy};
  std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)> executable_{nullptr, &cudaGraphExecDestroy};
};

} // namespace test
