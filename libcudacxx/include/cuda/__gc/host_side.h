// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// All that a collected heap owns, and its answers to the kernels' two requests.

#pragma once

#include <cuda/__gc/host_slots.h>
#include <cuda/__gc/marker.h>
#include <cuda/__gc/mirror_memory.h>
#include <cuda/__heap/storage.h>
#include <cuda/__host_function/host_function.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc
{

struct heap_options
{
  std::size_t max_roots = std::size_t{1} << 22; // At once, in all threads. Each takes 8 bytes, on both sides.
  std::chrono::nanoseconds deadline = std::chrono::seconds{10}; // For the host to make progress.
  bool stress                       = false; // Collects before every allocation, and overwrites what it frees.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

// Once it is made, only the server's thread touches the storage and the mirrors.
class host_side
{
public:
  host_side(std::size_t initial_bytes, std::size_t max_bytes, const gc::heap_options& options)
      : root_capacity_(checked_roots(options))
      , memory_(initial_bytes, max_bytes, heap_detail::growing::inside_kernels)
      , state_(allocate_for_any_stream(home(), sizeof(state) + root_bytes(), alignof(state)))
      , roots_(home(), root_bytes(), making)
      , mirrors_(home(), layout(), memory_.last_growth().end_page, memory_.capacity() < max_capacity())
      , first_mirror_(mirrors_.with_room_for(memory_.last_growth().end_page, [] {}))
      , server_([this](host_request request) { return answer(request); }, options.deadline)
  {
    const auto initial      = std::make_unique<state>();
    initial->heap           = memory_.state();
    initial->host           = server_.ref();
    initial->mirrored_roots = roots_.on_device<void*>();
    initial->root_capacity  = root_capacity_;
    initial->stress         = options.stress;
    initial->copy           = first_mirror_;
    initial->root_limit     = fewest_roots;

    const private_stream writer{home(), making};
    writer.fill(on_device(), 0, sizeof(state) + root_bytes());
    writer.copy(on_device(), initial.get());
  }

  // The server waits for the device, but has not met the contexts that the heap has.
  ~host_side()
  {
    home().others->wait(home().device);
  }

  host_side(const host_side&)            = delete;
  host_side& operator=(const host_side&) = delete;

  [[nodiscard]] const device_home& home() const noexcept
  {
    return memory_.home();
  }

  [[nodiscard]] state* on_device() const noexcept
  {
    return static_cast<state*>(state_.get());
  }

  [[nodiscard]] const heap_detail::layout& layout() const noexcept
  {
    return memory_.state();
  }

  [[nodiscard]] std::size_t max_capacity() const noexcept
  {
    return memory_.max_capacity();
  }

  [[nodiscard]] host_slots& held_by_host() noexcept
  {
    return held_by_host_;
  }

  [[nodiscard]] std::exception_ptr take_exception() noexcept
  {
    return server_.take_exception();
  }

private:
  static constexpr const char* making    = "make a collected heap";
  static constexpr unsigned fewest_roots = 1024; // One task's.

  static unsigned checked_roots(const gc::heap_options& options)
  {
    if (options.max_roots > std::size_t{1} << 30)
    {
      throw std::invalid_argument{"a collected heap can have at most 2^30 roots"};
    }
    return ::cuda::std::bit_ceil((std::max) (static_cast<unsigned>(options.max_roots), fewest_roots));
  }

  [[nodiscard]] std::size_t root_bytes() const noexcept
  {
    return root_capacity_ * sizeof(void*);
  }

  [[nodiscard]] host_reply answer(const host_request& request)
  {
    latest_epoch_ = (std::max) (latest_epoch_, request.epoch);
    if (request.epoch != latest_epoch_ || request.wanted == errand::none)
    {
      return {};
    }
    return request.wanted == errand::mark ? mark(request) : grow(request);
  }

  [[nodiscard]] host_reply mark(const host_request& request)
  {
    marker tracing{layout(), memory_.extents(), mirrors_.on_host(request.mirror), request.end_page,
                   [this] { server_.keep_alive(); }};
    const std::vector<void*> held = held_by_host_.pointers();
    tracing.mark_from(held.data(), held.size());
    tracing.mark_from(roots_.on_host<void*>(), request.root_limit);
    return {tracing.leave_verdict(), {}, {}};
  }

  [[nodiscard]] host_reply grow(const host_request& request)
  {
    const heap_detail::growth& grown = memory_.obtain_for(request.capacity, request.lacking, request.capacity);
    return {{}, grown, mirrors_.with_room_for(grown.end_page, [this] { server_.keep_alive(); })};
  }

  unsigned root_capacity_;
  std::uint64_t latest_epoch_ = 0;
  heap_detail::storage memory_;
  std::shared_ptr<void> state_;
  mapped_buffer roots_;
  mirror_memory mirrors_;
  mirror first_mirror_;
  host_slots held_by_host_;
  host_function<host_reply(host_request)> server_; // Last: it waits for the device, and stops, before the rest goes.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
