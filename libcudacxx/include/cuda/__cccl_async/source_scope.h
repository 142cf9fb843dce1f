// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Surrounds a call to a user's allocator or resource, whose own CUDA calls could invalidate any thread's capture.

#pragma once

#include <cuda/__cccl_async/stream_state.h>

#include <type_traits>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Ours say that they need no help, which spares their warm calls three of the driver's.
template <class Source, class = void>
inline constexpr bool spares_captures = false;

template <class Source>
inline constexpr bool spares_captures<Source, typename Source::cccl_async_spares_captures> = true;

// On a capturing stream CUDA's checks stay, since they may be all that keeps an unfit source out of the graph.
template <class Source>
[[nodiscard]] relaxed_capture_scope source_scope(const Source& /*source*/, cudaStream_t stream) noexcept
{
  return relaxed_capture_scope{!spares_captures<std::remove_pointer_t<Source>> && !is_capturing(stream)};
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
