// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Captures calls as a graph that is ready to launch.

#pragma once

#include "lane.h"

#include <memory>

namespace bench
{

using graph_owner = std::shared_ptr<CUgraphExec_st>;

template <class Record>
graph_owner captured(cudaStream_t stream, Record record)
{
  cudaGraph_t graph          = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  record();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph));
  check(cudaGraphDestroy(graph));
  return {executable, &cudaGraphExecDestroy};
}

} // namespace bench
