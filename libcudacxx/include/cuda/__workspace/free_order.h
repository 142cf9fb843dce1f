// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Keeps streams that share a workspace from using one part of it at once.

#pragma once

#include <cuda/__cccl_async/context_stamp.h>
#include <cuda/__cccl_async/stream_state.h>

#include <algorithm>
#include <array>
#include <utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Every call follows the last free, which an event marks; the host does not wait. Eager work and each capture are
// timelines of their own, since CUDA cannot order one after another. Not thread-safe.
class free_order
{
public:
  free_order() = default;

  ~free_order()
  {
    eager_.remove_event();
    for (timeline& capture : captures_)
    {
      capture.remove_event();
    }
  }

  free_order(const free_order&)            = delete;
  free_order& operator=(const free_order&) = delete;

  // Whether the last eager free was on this stream, which then has nothing to follow.
  [[nodiscard]] bool is_current(const stream_state& stream) const noexcept
  {
    return eager_.ended_on(stream);
  }

  // Makes the stream's next work follow every earlier free.
  [[nodiscard]] cudaError_t follow(const stream_state& stream) noexcept
  {
    timeline* line           = nullptr;
    const cudaError_t status = find(stream, line);
    return status == cudaSuccess ? line->follow(stream) : status;
  }

  [[nodiscard]] bool eager_frees_have_passed() const noexcept
  {
    const relaxed_capture_scope relaxed;
    return !eager_.has_free || eager_.home.fate() == context_fate::reset
           || runtime::query_event(eager_.event) == cudaSuccess;
  }

  // Marks a free after the stream's work. If false, later calls will not follow that work.
  [[nodiscard]] bool mark(const stream_state& stream) noexcept
  {
    timeline* line     = nullptr;
    cudaError_t status = find(stream, line);
    status             = status == cudaSuccess ? line->follow(stream) : status;
    status             = status == cudaSuccess ? line->mark(stream) : status;
    return status == cudaSuccess || status == cudaErrorStreamCaptureInvalidated;
  }

private:
  struct timeline
  {
    unsigned long long capture = 0;
    bool has_free              = false;
    unsigned long long stream  = 0; // Of the last free.
    cudaEvent_t event          = nullptr;
    context_stamp home; // The event's.
    cudaGraphNode_t node = nullptr; // The one that the last free came after, if that is known.

    [[nodiscard]] bool ended_on(const stream_state& next) const noexcept
    {
      return has_free && next.eager() && stream == next.id;
    }

    // A capturing stream cannot be asked its id, and a handle proves nothing, so the graph is asked. A needless wait
    // would add an edge, and a graph that is not a chain replays 5% slower.
    [[nodiscard]] bool is_upstream_of(const stream_state& next) const noexcept
    {
      cudaGraphNode_t earlier = node != nullptr ? runtime::last_captured_node(next.handle) : nullptr;
      while (earlier != nullptr && earlier != node)
      {
        earlier = runtime::node_before(earlier);
      }
      return earlier != nullptr;
    }

    [[nodiscard]] cudaError_t follow(const stream_state& next) const noexcept
    {
      if (!has_free || ended_on(next) || is_upstream_of(next) || home.fate() == context_fate::reset)
      {
        return cudaSuccess;
      }
      return runtime::wait_for_event(next.handle, event);
    }

    // On failure the earlier mark stands.
    [[nodiscard]] cudaError_t mark(const stream_state& next) noexcept
    {
      if (ended_on(next))
      {
        return runtime::record_event(event, next.handle);
      }
      timeline marked{capture,
                      true,
                      next.id,
                      nullptr,
                      context_stamp::of(locate_stream(next).context),
                      next.capturing ? runtime::last_captured_node(next.handle) : nullptr};
      cudaError_t status =
        marked.home.context != nullptr ? create_event_in(marked.home.context, marked.event) : cudaErrorInvalidValue;
      status = status == cudaSuccess ? runtime::record_event(marked.event, next.handle) : status;
      if (status == cudaSuccess)
      {
        std::swap(*this, marked);
      }
      marked.remove_event();
      return status;
    }

    void remove_event() noexcept
    {
      if (event != nullptr && home.fate() == context_fate::alive)
      {
        runtime::destroy_event(event);
      }
      event    = nullptr;
      has_free = false;
    }
  };

  [[nodiscard]] cudaError_t find(const stream_state& stream, timeline*& line) noexcept
  {
    line = &eager_;
    if (!stream.capturing)
    {
      return stream.status;
    }
    unsigned long long capture = 0;
    if (const cudaError_t status = runtime::capture_id(stream.handle, capture); status != cudaSuccess)
    {
      return status;
    }
    line = std::find_if(captures_.data(), &captures_.back(),
                        [&](const timeline& known) { return known.capture == capture; });
    if (line->capture != capture)
    {
      line->remove_event();
      line->capture = capture;
    }
    std::rotate(captures_.data(), line, line + 1);
    line = captures_.data();
    return cudaSuccess;
  }

  timeline eager_;
  // The latest first. Several are open at once when the bodies of conditional nodes are captured inside their graph's.
  std::array<timeline, 32> captures_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
