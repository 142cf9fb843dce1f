// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// How the host sets up and reads the state of an allocator that kernels use.

#pragma once

#include <cuda/__cccl_async/context_stamp.h>
#include <cuda/__cccl_async/user_contexts.h>
#include <cuda/__stream_pool/stream_pool.h>

#include <memory>
#include <stdexcept>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// `action` completes "cannot".
template <class Error = std::runtime_error>
void require_success(cudaError_t status, const char* action)
{
  if (status != cudaSuccess)
  {
    const message text = formatted("cannot %s: %s", action, runtime::error_text(status));
    if constexpr (std::is_same_v<Error, bad_alloc>)
    {
      throw bad_alloc{text};
    }
    else
    {
      throw Error{text.data()};
    }
  }
}

// A device's primary context, as it was when an allocator was made in it, and the other contexts that it has met since.
// Copies share those.
struct device_home
{
  int device = 0;
  context_stamp stamp;
  std::shared_ptr<user_contexts> others = std::make_shared<user_contexts>();

  [[nodiscard]] static device_home of(int device, const char* action)
  {
    const relaxed_capture_scope relaxed;
    runtime::context primary = nullptr;
    require_success<bad_alloc>(runtime::start_primary_context(device), action);
    require_success<bad_alloc>(runtime::primary_context(device, primary), action);
    device_home home{device, context_stamp::of(primary)};
    require_success<bad_alloc>(home.stamp.context != nullptr ? cudaSuccess : cudaErrorUnknown, action);
    home.note_current_context();
    return home;
  }

  [[nodiscard]] static device_home current(const char* action)
  {
    int device = 0;
    require_success<bad_alloc>(runtime::selected_device(device), action);
    return of(device, action);
  }

  // The allocator's memory has then been freed, and its address may be someone else's by now.
  [[nodiscard]] bool was_reset() const noexcept
  {
    return stamp.fate() == context_fate::reset;
  }

  // For when the caller gets the means to launch a kernel that uses the allocator.
  void note_current_context() const noexcept
  {
    others->note_current(device);
  }

  void note_context_of(cudaStream_t stream) const noexcept
  {
    runtime::context context = nullptr;
    others->note(device, runtime::stream_context(stream, context) == cudaSuccess ? context : nullptr);
  }

  // Waits for every kernel that may be using the allocator.
  [[nodiscard]] bool wait() const noexcept
  {
    others->wait(device);
    return was_reset() || wait_for_device(device);
  }

  void require_alive(const char* action) const
  {
    require_success(was_reset() ? cudaErrorContextIsDestroyed : cudaSuccess, action);
  }
};

// Memory from the default pool that any stream may use at once. Its free waits for the home's kernels.
[[nodiscard]] inline std::shared_ptr<void> allocate_for_any_stream(const device_home& home, std::size_t bytes,
                                                                   std::size_t alignment)
{
  const ::cuda::mr::stream_pool_ref pool = ::cuda::mr::default_stream_pool(home.device);
  return {pool.allocate_sync(bytes, alignment), [=](void* address) {
            home.others->wait(home.device);
            home.was_reset() ? deallocate_after_reset(pool, address, home.stamp)
                             : pool.deallocate_sync(address, bytes, alignment);
          }};
}

// The same for the current context, but where memory is short it fails at once. The pool would wait for the device.
[[nodiscard]] inline std::shared_ptr<void> allocate_past_the_pool(const device_home& home, std::size_t bytes,
                                                                  std::size_t alignment)
{
  const relaxed_capture_scope relaxed;
  void* start       = nullptr;
  std::size_t space = bytes + alignment;
  require_success<bad_alloc>(runtime::allocate_sync(start, space), "allocate device memory");
  std::shared_ptr<void> whole{start, [home](void* address) {
                                const relaxed_capture_scope relaxed_again;
                                if (!home.was_reset())
                                {
                                  const context_scope scope{home.stamp.context};
                                  runtime::free_sync(address);
                                }
                              }};
  return {whole, std::align(alignment, bytes, start, space)};
}

// For transfers that neither wait for the program's streams nor disturb their captures.
class private_stream
{
public:
  private_stream(const device_home& home, const char* action)
      : action_(action)
      , scope_(home.stamp.context)
  {
    home.require_alive(action);
    require_success(scope_.status(), action);
    require_success(runtime::create_stream(stream_), action);
  }

  ~private_stream()
  {
    runtime::destroy_stream(stream_);
  }

  private_stream(const private_stream&)            = delete;
  private_stream& operator=(const private_stream&) = delete;

  void fill(void* to, int byte, std::size_t bytes) const
  {
    require_success(runtime::fill_async(to, byte, bytes, stream_), action_);
    wait();
  }

  template <class T>
  void copy(T* to, const T* from, std::size_t count = 1) const
  {
    queue_copy(to, from, count);
    wait();
  }

  template <class T>
  void queue_copy(T* to, const T* from, std::size_t count = 1) const
  {
    require_success(runtime::copy_async(to, from, count * sizeof(T), stream_), action_);
  }

  void wait() const
  {
    const cudaError_t status = runtime::wait_for_stream(stream_);
    if (status != cudaSuccess)
    {
      runtime::wait_for_stream(stream_); // The exception may free memory that a transfer is still to use.
    }
    require_success(status, action_);
  }

private:
  const char* action_;
  relaxed_capture_scope relaxed_;
  context_scope scope_;
  cudaStream_t stream_ = nullptr;
};

// Waits for the work on `stream`, or on the whole device if that is null, and then reads.
template <class T>
[[nodiscard]] T read_after(cudaStream_t stream, const device_home& home, const T* on_device, const char* action)
{
  runtime::context callers = nullptr;
  runtime::current_context(callers);
  // Made first, since compute-sanitizer does not count a wait for streams that are made after it.
  const private_stream reader{home, action};
  if (const context_scope scope{callers}; stream == nullptr) // A default stream is that of the caller's context.
  {
    static_cast<void>(home.wait()); // If a kernel has failed, the copy says how.
  }
  else
  {
    if (const cudaError_t obstacle = obstacle_to_waiting(stream); obstacle != cudaSuccess)
    {
      throw std::runtime_error{formatted("cannot %s: %s; that waits for the stream, so do it outside the capture",
                                         action, runtime::error_text(obstacle))
                                 .data()};
    }
    home.note_context_of(stream);
    require_success(runtime::wait_for_stream(stream), action);
  }
  T value{};
  reader.copy(&value, on_device);
  return value;
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
