// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The host's handle to a collected heap.

#pragma once

#include <cuda/__gc/heap_ref.h>
#include <cuda/__gc/host_side.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc
{

// Exact if no kernel is using the heap. Objects count with their size class, or their whole pages.
struct heap_statistics
{
  std::size_t capacity     = 0;
  std::size_t collections  = 0;
  std::size_t live_objects = 0; // At the last collection, as is the next.
  std::size_t live_bytes   = 0;
  std::size_t freed_bytes  = 0; // By all collections.
  std::size_t failed_calls = 0; // To the host, which was out of memory or did not answer.
  std::chrono::nanoseconds last_pause{};
  std::chrono::nanoseconds longest_pause{};
  std::chrono::nanoseconds total_pause{};
};

// On the current device, and ready on every stream. It has threads of its own. The destructor waits for the device.
//
// Thread-safe. Leave the template arguments alone: they tell what stream 0 means in the caller's translation unit, and
// whether that can launch kernels.
class heap
{
public:
  using options         = heap_options;
  using statistics_type = heap_statistics;

  template <class Kernels = CCCL_ASYNC_DETAIL_KERNELS_UNIT>
  explicit heap(std::size_t bytes)
      : owned_(std::make_shared<gc_detail::host_side>(bytes, bytes, options{}, Kernels::prepare()))
  {}

  template <class Kernels = CCCL_ASYNC_DETAIL_KERNELS_UNIT>
  heap(std::size_t initial_bytes, std::size_t max_bytes, const options& chosen = {})
      : owned_(std::make_shared<gc_detail::host_side>(initial_bytes, max_bytes, chosen, Kernels::prepare()))
  {}

  // Refs follow the memory. A heap that was moved from can only be assigned to or destroyed.
  heap(heap&&) noexcept            = default;
  heap& operator=(heap&&) noexcept = default;

  [[nodiscard]] heap_ref ref() const noexcept
  {
    owned_->home().note_current_context();
    return heap_ref{owned_->on_device()};
  }

  [[nodiscard]] std::size_t max_capacity() const noexcept
  {
    return owned_->max_capacity();
  }

#ifdef __CUDACC__
  // Collects after the work now on `stream`, as a kernel. Does not wait, and can be captured.
  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT, class Kernels = CCCL_ASYNC_DETAIL_KERNELS_UNIT>
  void collect(::cuda::stream_ref stream) const
  {
    owned_->home().require_alive("collect");
    cudaStream_t handle = explicit_handle(stream.get(), PerThread);
    owned_->home().note_context_of(handle);
    require_success(Kernels::launch(owned_->on_device(), owned_->helper_blocks(), true, handle), "collect");
  }
#endif

  // Waits for `stream`.
  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  [[nodiscard]] statistics_type statistics(::cuda::stream_ref stream) const
  {
    return statistics_after(explicit_handle(stream.get(), PerThread));
  }

  // Waits for the device.
  [[nodiscard]] statistics_type statistics() const
  {
    return statistics_after(nullptr);
  }

  // What the host first threw in a collection or a growth since this was last called, or null.
  [[nodiscard]] std::exception_ptr take_exception() const noexcept
  {
    return owned_->take_exception();
  }

private:
  template <class>
  friend class host_root;

  [[nodiscard]] statistics_type statistics_after(cudaStream_t stream) const
  {
    using std::chrono::nanoseconds;
    constexpr const char* action = "read a collected heap's statistics";
    const gc_detail::state now   = read_after(stream, owned_->home(), owned_->on_device(), action);
    std::uint64_t capacity       = 0;
    private_stream{owned_->home(), action}.copy(&capacity, &owned_->layout().head->capacity);
    return {capacity,
            now.epoch / 2,
            now.last.live_objects,
            now.last.live_bytes,
            now.total_freed_bytes,
            now.failed_calls,
            nanoseconds{now.last_pause},
            nanoseconds{now.longest_pause},
            nanoseconds{now.total_pause}};
  }

  std::shared_ptr<gc_detail::host_side> owned_; // Shared with the host roots.
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc

namespace cuda::gc
{
using ::cccl_async::gc::heap;
} // namespace cuda::gc
