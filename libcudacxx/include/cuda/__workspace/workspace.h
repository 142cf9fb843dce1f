// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Fixed storage as a libcu++ memory resource.

#pragma once

#include <cuda/__cccl_async/user_contexts.h>
#include <cuda/__stream_pool/stream_pool.h>
#include <cuda/__workspace/free_order.h>
#include <cuda/__workspace/layout.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Attached to a policy, it makes no allocation, so a captured graph has no allocation nodes. Thread-safe.
//
// Streams that share it take turns, eagerly or within one capture. A graph's launches use it unseen: order them with
// each other and with all other use, and keep the workspace for as long as the graph.
class workspace : public resource_interface<workspace>
{
public:
  // Owns `bytes` on the current device.
  explicit workspace(std::size_t bytes)
      : workspace(bytes, current_device())
  {}

  workspace(std::size_t bytes, int device)
      : owner_(::cuda::mr::default_stream_pool(device))
      , storage_(static_cast<char*>(owner_->allocate_sync(bytes)))
      , capacity_(bytes)
  {
    device_ = device;
    home_   = context_stamp::of(running_context(device));
    others_.note_current(device);
  }

  // Borrows memory that is ready for use on any stream. Bytes before its first 256-byte boundary go unused.
  workspace(void* storage, std::size_t bytes)
      : storage_(aligned_up(storage, driver_alignment))
  {
    if (storage == nullptr && bytes != 0)
    {
      throw std::invalid_argument{"a workspace cannot borrow a null pointer"};
    }
    const auto skipped = static_cast<std::size_t>(storage_ - static_cast<char*>(storage));
    capacity_          = bytes > skipped ? bytes - skipped : 0;
  }

  // Waits for the device if it owns its memory.
  ~workspace()
  {
    if (owner_ && !is_meter_)
    {
      others_.wait(device_);
      home_.fate() == context_fate::reset ? deallocate_after_reset(*owner_, storage_, home_)
                                          : owner_->deallocate_sync(storage_, capacity_);
    }
  }

  workspace(const workspace&)            = delete;
  workspace& operator=(const workspace&) = delete;

  // The size that `calls(workspace&)` needs. They do run, on memory from the default pool.
  template <class Calls>
  [[nodiscard]] static std::size_t measure(Calls&& calls)
  {
    workspace meter{measuring{}};
    std::forward<Calls>(calls)(meter);
    return meter.peak_bytes();
  }

  [[nodiscard]] std::size_t capacity() const noexcept
  {
    return capacity_;
  }

  [[nodiscard]] std::size_t used_bytes() const noexcept
  {
    const std::scoped_lock lock{mutex_};
    return layout_.used_bytes();
  }

  // The smallest capacity that would have served every allocation so far.
  [[nodiscard]] std::size_t peak_bytes() const noexcept
  {
    const std::scoped_lock lock{mutex_};
    return layout_.peak_bytes();
  }

  [[nodiscard]] friend bool operator==(const workspace& left, const workspace& right) noexcept
  {
    return &left == &right;
  }

  [[nodiscard]] friend bool operator!=(const workspace& left, const workspace& right) noexcept
  {
    return &left != &right;
  }

private:
  friend resource_interface;
  friend class workspace_ref;

  struct measuring
  {};

  explicit workspace(measuring /*tag*/) noexcept
      : capacity_(SIZE_MAX)
      , is_meter_(true)
  {}

  static int current_device()
  {
    int device = 0;
    if (const cudaError_t status = runtime::selected_device(device); status != cudaSuccess)
    {
      throw bad_alloc{formatted("cannot make a workspace: %s", runtime::error_text(status))};
    }
    return device;
  }

  static void throw_if_refused(const request& asked, refusal reason, cudaError_t status = cudaSuccess)
  {
    if (reason != refusal::none || status != cudaSuccess)
    {
      throw bad_alloc{describe_failure(asked, "workspace", {nullptr, reason, status})};
    }
  }

  [[nodiscard]] void* obtain(const request& asked, const stream_state* stream) const
  {
    throw_if_refused(asked, asked.flaw());
    if (asked.count == 0)
    {
      return nullptr;
    }
    std::unique_lock lock{mutex_};
    layout_.prepare();
    auto placed     = layout_.place(asked);
    placed.captured = stream != nullptr && stream->capturing;
    if (placed.end() > capacity_)
    {
      throw bad_alloc{formatted(
        "cannot allocate %s of workspace (it has %s, with %s in use): it is too small, and needs at least %zu bytes; "
        "workspace::measure gives the size for a sequence of calls",
        size_text(asked.bytes()).data(), size_text(capacity_).data(), size_text(layout_.used_bytes()).data(),
        placed.end())};
    }
    if (!is_meter_ && (stream == nullptr || !order_.is_current(*stream)))
    {
      take_turn(asked, stream);
    }
    placed.address = is_meter_ ? stand_in(asked, stream) : aligned_up(storage_ + placed.offset, asked.alignment);
    layout_.take(placed);

    const std::size_t unmarked = unmarked_frees_;
    if (!placed.captured && (unmarked != waited_out_frees_ || (stream == nullptr && !order_.eager_frees_have_passed())))
    {
      const int device = device_;
      lock.unlock(); // The work that is waited for may need another thread's calls.
      others_.wait(device);
      const bool waited = wait_for_device(device);
      lock.lock();
      if (!waited)
      {
        layout_.release(placed.address);
        throw_if_refused(asked, refusal::cuda_error, cudaErrorUnknown);
      }
      waited_out_frees_ = (std::max) (waited_out_frees_, unmarked);
    }
    return placed.address;
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH void take_turn(const request& asked, const stream_state* stream) const
  {
    throw_if_refused(asked, refusal::none,
                     home_.fate() == context_fate::reset ? cudaErrorContextIsDestroyed : cudaSuccess);
    if (stream == nullptr)
    {
      others_.note_current(device_);
      return;
    }
    const stream_location location = locate_stream(*stream);
    throw_if_refused(asked, refusal::none, location.status);
    throw_if_refused(asked, owner_ && owner_->device() != location.device ? refusal::other_device : refusal::none);
    throw_if_refused(asked, refusal::none, order_.follow(*stream));
    note_use_at(location);
  }

  CCCL_ASYNC_DETAIL_SLOW_PATH void note_use_at(const stream_location& location) const noexcept
  {
    if (location.device >= 0)
    {
      device_ = location.device;
      others_.note(location.device, location.context);
    }
  }

  [[nodiscard]] void* stand_in(const request& asked, const stream_state* stream) const
  {
    if (!owner_)
    {
      const int device = stream != nullptr ? locate_stream(*stream).device : -1;
      owner_           = ::cuda::mr::default_stream_pool(device >= 0 ? device : current_device());
    }
    return stream != nullptr ? owner_->allocate(stream->handle, asked.bytes(), asked.alignment)
                             : owner_->allocate_sync(asked.bytes(), asked.alignment);
  }

  void give_back(void* address, const stream_state* stream) const noexcept
  {
    const std::scoped_lock lock{mutex_};
    const workspace_layout::extent* const freed = layout_.at(address);
    if (freed == nullptr)
    {
      std::fprintf(stderr, "cccl-async: %p is not in use from this workspace. The free is ignored.\n", address);
      return;
    }
    if (is_meter_ && owner_)
    {
      stream != nullptr ? owner_->deallocate(stream->handle, address, 0) : owner_->deallocate_sync(address, 0);
    }
    else if (stream != nullptr && !order_free(*freed, *stream))
    {
      return;
    }
    layout_.release(address);
  }

  // False if the bytes must stay taken, because no wait can order a graph's nodes.
  [[nodiscard]] bool order_free(const workspace_layout::extent& freed, const stream_state& stream) const noexcept
  {
    if (!order_.is_current(stream))
    {
      if (home_.fate() == context_fate::reset)
      {
        return true; // A mark would let this stream's next allocation skip the check.
      }
      note_use_at(locate_stream(stream));
    }
    const bool marked = order_.mark(stream);
    // Eager work from before a capture cannot be marked inside it.
    unmarked_frees_ += !marked || (stream.capturing && !freed.captured) ? 1 : 0;
    return marked || !stream.capturing;
  }

  mutable std::mutex mutex_; // Guards the mutable members.
  mutable std::optional<::cuda::mr::stream_pool_ref> owner_; // Of the storage, or of a meter's blocks.
  mutable workspace_layout layout_;
  mutable free_order order_;
  mutable user_contexts others_;
  // While these differ, an eager allocation waits for the device.
  mutable std::size_t unmarked_frees_   = 0;
  mutable std::size_t waited_out_frees_ = 0;
  mutable int device_                   = 0; // Of the last stream that was used.
  context_stamp home_; // Of storage that is owned.
  char* storage_        = nullptr;
  std::size_t capacity_ = 0;
  bool is_meter_        = false;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda::mr
{
using ::cccl_async::workspace;
} // namespace cuda::mr
