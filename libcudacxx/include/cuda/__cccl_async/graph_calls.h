// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The runtime's calls that build and launch graphs. Apart from the rest, since few programs need them.

#pragma once

#include <cuda/__cccl_async/runtime.h>

// Like `launch`, they serve only kernels, of which a replaced runtime has none.
#ifndef CCCL_ASYNC_RUNTIME_HEADER

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::runtime
{

inline cudaError_t create_graph(cudaGraph_t& graph) noexcept
{
  return consumed(cudaGraphCreate(&graph, 0));
}

inline cudaError_t destroy_graph(cudaGraph_t graph) noexcept
{
  return consumed(cudaGraphDestroy(graph));
}

inline cudaError_t begin_capture(cudaStream_t stream,
                                 cudaStreamCaptureMode mode = cudaStreamCaptureModeThreadLocal) noexcept
{
  return consumed(cudaStreamBeginCapture(stream, mode));
}

inline cudaError_t end_capture(cudaStream_t stream, cudaGraph_t& graph) noexcept
{
  return consumed(cudaStreamEndCapture(stream, &graph));
}

// Adds a copy of `child` as a first node.
inline cudaError_t add_child(cudaGraph_t graph, cudaGraph_t child, cudaGraphNode_t& node) noexcept
{
  return consumed(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, child));
}

inline cudaError_t create_condition(cudaGraph_t graph, unsigned long long& condition) noexcept
{
  return consumed(cudaGraphConditionalHandleCreate(&condition, graph, 0, 0));
}

// The graph owns the loop's `body`, which is empty.
inline cudaError_t add_loop(cudaGraph_t graph, cudaGraphNode_t after, unsigned long long condition,
                            cudaGraph_t& body) noexcept
{
  cudaGraphNodeParams loop{};
  loop.type               = cudaGraphNodeTypeConditional;
  loop.conditional.handle = condition;
  loop.conditional.type   = cudaGraphCondTypeWhile;
  loop.conditional.size   = 1;
  cudaGraphNode_t node    = nullptr;
#  if CUDART_VERSION >= 13000
  const cudaError_t status = cudaGraphAddNode(&node, graph, &after, nullptr, 1, &loop);
#  else
  const cudaError_t status = cudaGraphAddNode(&node, graph, &after, 1, &loop);
#  endif
  body = status == cudaSuccess ? loop.conditional.phGraph_out[0] : nullptr;
  return consumed(status);
}

inline cudaError_t instantiate(cudaGraph_t graph, cudaGraphExec_t& executable) noexcept
{
  return consumed(cudaGraphInstantiate(&executable, graph, 0));
}

inline cudaError_t launch_graph(cudaGraphExec_t executable, cudaStream_t stream) noexcept
{
  return consumed(cudaGraphLaunch(executable, stream));
}

inline cudaError_t destroy_executable(cudaGraphExec_t executable) noexcept
{
  return consumed(cudaGraphExecDestroy(executable));
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::runtime

#endif
