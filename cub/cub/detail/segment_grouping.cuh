// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Lets a graph capture a segmented sort of many segments.
//
// CUB groups many segments by size, and waits to read the groups' sizes on the host. Under capture it now takes the
// path that it has for few segments, with a block for each, which needs no wait and no more storage.

#pragma once

#include <cuda/__cccl_async/capture_shield.h>
#include <cuda/std/climits>

#if CCCL_ASYNC_DETAIL_HAS_HOST_LIBRARY
#  include <cuda/__cccl_async/stream_state.h>
#endif

#include <nv/target>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// While it lives, the wait harms no other stream's capture.
class segment_grouping
{
public:
  // A query of the size, with null storage, gets the answer that serves both paths.
  _CCCL_HOST_DEVICE segment_grouping([[maybe_unused]] cudaStream_t stream, [[maybe_unused]] const void* storage)
  {
#if CCCL_ASYNC_DETAIL_HAS_HOST_LIBRARY
    NV_IF_TARGET(NV_IS_HOST, (is_possible_ = storage == nullptr || !is_capturing(stream);))
#endif
  }

  [[nodiscard]] _CCCL_HOST_DEVICE bool is_possible() const
  {
    return is_possible_;
  }

  // A grid cannot have a block for each of so many.
  [[nodiscard]] _CCCL_HOST_DEVICE bool is_needed_but_impossible(long long segments) const
  {
    return !is_possible_ && segments > INT_MAX;
  }

private:
#if CCCL_ASYNC_DETAIL_HAS_HOST_LIBRARY
  capture_shield shield_;
#endif
  bool is_possible_ = true;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
