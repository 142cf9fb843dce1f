// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The kernel that fills the GPU with threads for a collection, and the host thread that launches it on request.

#pragma once

#include <cuda/__cccl_async/kernel_calls.h>
#include <cuda/__gc/collection.h>
#include <cuda/__kernel_memory/host_access.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
{

using helper_launch = cudaError_t (*)(state* shared, unsigned blocks, bool leads, cudaStream_t stream);

struct without_kernels
{
  static helper_launch prepare() noexcept
  {
    return nullptr;
  }
};

#ifdef __CUDACC__

inline constexpr unsigned helpers_per_block = 256;

// Gives each unit a kernel of its own. If units shared its name, the one that is compiled in advance might not be the
// one that a launch loads.
namespace // NOLINT(misc-anonymous-namespace-in-header)
{
struct this_unit;
} // namespace

// If it `leads`, its first thread begins a collection. The others never do, since they may start after it has ended.
template <class Unit>
__global__ void __launch_bounds__(helpers_per_block) help_to_collect(state* shared, bool leads)
{
  std::uint64_t seen = 0;
  if (leads && blockIdx.x == 0 && threadIdx.x < 32) // The leader has a warp to itself.
  {
    if (threadIdx.x == 0)
    {
      static_cast<void>(collect_after(*shared, current_epoch(*shared), {}));
    }
    return;
  }
  for (int looks = 0; looks < 8 && seen % 2 == 0; ++looks)
  {
    nap(leads ? 8000 : 0);
    seen = atomically(shared->epoch).load(memory_order_relaxed);
  }
  if (seen % 2 != 0)
  {
    static_cast<void>(collect_after(*shared, seen, {}));
  }
}

_CCCL_VISIBILITY_HIDDEN inline const void* first_kernel(const void* own) noexcept
{
  static const void* const first = own;
  return first;
}

// All units of a program or shared library use the kernel of the first to ask, so that it is compiled and loaded once.
// They fall back on their own if that unit has no code for the current device.
template <class Unit>
struct with_kernels
{
  _CCCL_VISIBILITY_HIDDEN static const void* own_kernel() noexcept
  {
    return reinterpret_cast<const void*>(&help_to_collect<Unit>);
  }

  _CCCL_VISIBILITY_HIDDEN static cudaError_t launch(state* shared, unsigned blocks, bool leads,
                                                    cudaStream_t stream) noexcept
  {
    ::cuda::std::array<void*, 2> arguments{static_cast<void*>(&shared), &leads};
    const auto attempt = [&](const void* kernel) {
      return runtime::launch(kernel, blocks, helpers_per_block, arguments.data(), stream);
    };
    const void* first        = first_kernel(own_kernel());
    const cudaError_t status = attempt(first);
    return status == cudaSuccess || runtime::can_load(first) ? status : attempt(own_kernel());
  }

  // Compiling PTX can take many seconds. If that were left to the sender's thread, it would still be inside the runtime
  // when the heap is ready, and would crash if the program then reset the device.
  _CCCL_VISIBILITY_HIDDEN static helper_launch prepare() noexcept
  {
    const relaxed_capture_scope relaxed;
    if (runtime::compile(first_kernel(own_kernel())) != cudaSuccess)
    {
      static_cast<void>(runtime::compile(own_kernel()));
    }
    return launch;
  }
};

#  define CCCL_ASYNC_DETAIL_KERNELS_UNIT gc_detail::with_kernels<gc_detail::this_unit>
#else
#  define CCCL_ASYNC_DETAIL_KERNELS_UNIT gc_detail::without_kernels
#endif

// A launch may wait for the very kernel that wants help, so it has a thread that nothing waits for. No collection needs
// the kernel to run, so a launch that fails is ignored.
class helper_sender
{
public:
  // The first launch loads the kernel, which waits for the device. That is best done before the heap is in use, but a
  // kernel that is running may be waiting for the caller.
  helper_sender(const device_home& home, state* shared, unsigned blocks, helper_launch launch)
      : thread_(&helper_sender::run, this, home, shared, blocks, launch)
  {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, std::chrono::milliseconds{250}, [this] { return is_loaded_; });
  }

  // Waits for the kernels that it has launched.
  ~helper_sender()
  {
    set(is_stopping_);
    thread_.join();
  }

  helper_sender(const helper_sender&)            = delete;
  helper_sender& operator=(const helper_sender&) = delete;

  void send()
  {
    set(is_wanted_);
  }

private:
  void set(bool& flag)
  {
    const std::scoped_lock lock{mutex_};
    flag = true;
    changed_.notify_all();
  }

  [[nodiscard]] bool wait_until_wanted()
  {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return is_wanted_ || is_stopping_; });
    is_wanted_ = false;
    return !is_stopping_;
  }

  void run(const device_home& home, state* shared, unsigned blocks, helper_launch launch)
  {
    const relaxed_capture_scope relaxed;
    cudaStream_t stream = nullptr;
    const auto in_home  = [&](auto call) {
      if (!home.was_reset())
      {
        const context_scope scope{home.stamp.context};
        static_cast<void>(scope.status() == cudaSuccess && call() == cudaSuccess);
      }
    };
    in_home([&] {
      const cudaError_t status = runtime::create_stream(stream);
      return status == cudaSuccess ? launch(shared, 1, false, stream) : status;
    });
    set(is_loaded_);
    while (stream != nullptr && wait_until_wanted())
    {
      in_home([&] { return launch(shared, blocks, false, stream); });
    }
    if (stream != nullptr)
    {
      in_home([&] { return runtime::wait_for_stream(stream); });
      in_home([&] { return runtime::destroy_stream(stream); });
    }
  }

  std::mutex mutex_; // Guards the flags.
  std::condition_variable changed_;
  bool is_loaded_   = false;
  bool is_wanted_   = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::gc_detail
