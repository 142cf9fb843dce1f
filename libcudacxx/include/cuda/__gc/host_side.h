// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// All that a collected heap owns, and its answers to the kernels' requests.

#pragma once

#include <cuda/__gc/helper_kernel.h>
#include <cuda/__gc/host_marker.h>
#include <cuda/__gc/host_slots.h>
#include <cuda/__heap/storage.h>
#include <cuda/__host_function/host_function.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc
{

struct heap_options
{
  std::size_t max_roots             = std::size_t{1} << 22; // At once, in all threads. Each takes 8 bytes.
  std::chrono::nanoseconds deadline = std::chrono::seconds{10}; // For the host to make progress.
  bool stress                       = false; // Collects before every allocation, and overwrites what it frees.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

// Once it is made, only the server's thread touches the storage and the marker.
class host_side
{
public:
  host_side(std::size_t initial_bytes, std::size_t max_bytes, const gc::heap_options& options, helper_launch launch)
      : root_capacity_(checked_roots(options))
      , memory_(initial_bytes, max_bytes, heap_detail::growing::inside_kernels)
      , state_(allocate_for_any_stream(home(), sizeof(state) + root_bytes() + scratch_bytes(), alignof(state)))
      , window_(home(), window_bytes() + sizeof(heap_detail::growth), making)
      , held_by_host_(home())
      , server_([this](host_request request) { answer(request); }, options.deadline)
  {
    auto* const items       = reinterpret_cast<std::uint64_t*>(on_device() + 1) + root_capacity_;
    const auto initial      = std::make_unique<state>();
    initial->heap           = memory_.state();
    initial->host           = server_.ref();
    initial->host_roots     = held_by_host_.first_page();
    initial->small_objects  = {items, queued_objects(), 0, 0};
    initial->large_pieces   = {items + 2 * std::size_t{queued_objects()}, queued_pieces(), 0, 0};
    initial->regions        = reinterpret_cast<listed_region*>(items + queue_items());
    initial->window         = window_.on_device<char>();
    initial->grown          = growth_after(initial->window);
    initial->window_bytes   = window_bytes();
    initial->root_capacity  = root_capacity_;
    initial->stress         = options.stress;
    initial->has_helpers    = launch != nullptr;
    initial->hopeless_class = heap_detail::none;
    initial->root_limit     = fewest_roots;
    {
      const private_stream writer{home(), making};
      writer.fill(on_device(), 0, sizeof(state) + root_bytes());
      writer.copy(on_device(), initial.get());
    }
    if (launch != nullptr)
    {
      helpers_ = std::make_unique<helper_sender>(home(), on_device(), helper_blocks(), launch);
    }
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

  // Enough for the heap's regions, up to 1,024 threads on each multiprocessor of a large GPU.
  [[nodiscard]] unsigned helper_blocks() const noexcept
  {
    return static_cast<unsigned>(std::clamp<std::size_t>(max_capacity() >> 16, 2, 512));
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
  static constexpr unsigned fewest_roots = 1024;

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

  // These follow the heap's maximum only while it is small.

  [[nodiscard]] unsigned queued_objects() const noexcept
  {
    return static_cast<unsigned>(std::clamp<std::size_t>(max_capacity() / 256, 256, 1 << 20));
  }

  [[nodiscard]] unsigned queued_pieces() const noexcept
  {
    return queued_objects() / 4;
  }

  [[nodiscard]] unsigned window_bytes() const noexcept
  {
    return static_cast<unsigned>(std::clamp<std::size_t>(max_capacity() / 8, 1 << 17, 4 << 20))
           - 128; // The rest is the growth's.
  }

  [[nodiscard]] std::size_t queue_items() const noexcept
  {
    return 2 * (std::size_t{queued_objects()} + queued_pieces());
  }

  [[nodiscard]] std::size_t scratch_bytes() const noexcept
  {
    return queue_items() * sizeof(std::uint64_t) + layout().page_limit / pages_per_slab * sizeof(listed_region);
  }

  [[nodiscard]] heap_detail::growth* growth_after(char* window) const noexcept
  {
    return reinterpret_cast<heap_detail::growth*>(window + window_bytes());
  }

  void answer(const host_request& request)
  {
    latest_request_ = (std::max) (latest_request_, request.serial);
    switch (request.serial == latest_request_ ? request.wanted : errand::none)
    {
      case errand::none:
        break;
      case errand::send_helpers:
        helpers_->send();
        break;
      case errand::take_regions:
        take_regions(request);
        break;
      case errand::give_marks:
        give_marks(request);
        break;
      case errand::grow:
        *growth_after(window_.on_host<char>()) = memory_.obtain_for(request.first, request.count, request.first);
    }
  }

  void take_regions(const host_request& request)
  {
    if (request.first == 0)
    {
      if (!marker_ || marker_->end_page() != memory_.end_page())
      {
        marker_.reset();
        marker_ = std::make_unique<host_marker>(layout(), memory_.extents(), memory_.end_page());
      }
      marker_->forget();
    }
    marker_->take_regions(window_.on_host<char>(), request.count);
  }

  void give_marks(const host_request& request)
  {
    if (request.first == 0)
    {
      marker_->mark([this] { server_.keep_alive(); });
    }
    marker_->give_marks(window_.on_host<char>(), request.first, request.count);
  }

  unsigned root_capacity_;
  std::uint64_t latest_request_ = 0;
  heap_detail::storage memory_;
  std::shared_ptr<void> state_;
  mapped_buffer window_;
  host_slots held_by_host_;
  std::unique_ptr<host_marker> marker_;
  std::unique_ptr<helper_sender> helpers_;
  host_function<host_call> server_; // Last: it waits for the device, and stops, before the rest goes.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
