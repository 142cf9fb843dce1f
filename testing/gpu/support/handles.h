// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Owners of streams, driver pools and graphs.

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

using driver_pool_owner = std::unique_ptr<CUmemPoolHandle_st, decltype(&cudaMemPoolDestroy)>;

inline driver_pool_owner make_driver_pool(std::size_t max_bytes = 0)
{
  cudaMemPoolProps properties{};
  properties.allocType     = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.maxSize       = max_bytes;
  cudaMemPool_t pool       = nullptr;
  check(cudaMemPoolCreate(&pool, &properties));
  return {pool, &cudaMemPoolDestroy};
}

// Makes `later`'s next work follow all that is now on `earlier`.
inline void order_streams(cudaStream_t earlier, cudaStream_t later)
{
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  check(cudaEventRecord(event, earlier));
  check(cudaStreamWaitEvent(later, event));
  check(cudaEventDestroy(event));
}

class graph
{
public:
  // Captures what `record()` queues. Throws if it invalidates the capture.
  template <class Record>
  graph(cudaStream_t stream, Record record, cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal)
      : graph(captured(stream, record, mode))
  {}

  explicit graph(cudaGraph_t adopted)
      : graph_(adopted, &cudaGraphDestroy)
  {
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, adopted));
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
  template <class Record>
  static cudaGraph_t captured(cudaStream_t stream, Record record, cudaStreamCaptureMode mode)
  {
    check(cudaStreamBeginCapture(stream, mode));
    record();
    cudaGraph_t made = nullptr;
    check(cudaStreamEndCapture(stream, &made));
    return made;
  }

  std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph_;
  std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)> executable_{nullptr, &cudaGraphExecDestroy};
};

} // namespace test
