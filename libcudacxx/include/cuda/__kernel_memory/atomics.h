// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// How the threads that share an allocator reach its state, and wait for each other.

#pragma once

#include <cuda/__kernel_memory/global_atomic.h>
#include <cuda/atomic>

#include <nv/target>

#ifndef __CUDACC_RTC__
#  include <thread>
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#  error "Memory inside kernels needs sm_70 or later, where the lanes of a warp can wait for each other."
#endif

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// The state is plain integers in global memory, so that the host can zero it and copy it.
template <class Integer>
[[nodiscard]] _CCCL_HOST_DEVICE global_atomic<Integer> atomically(Integer& value) noexcept
{
  return global_atomic<Integer>{value};
}

// For memory that may be the host's.
template <class Value>
[[nodiscard]] _CCCL_HOST_DEVICE ::cuda::atomic_ref<Value, ::cuda::thread_scope_system> with_host(Value& value) noexcept
{
  return ::cuda::atomic_ref<Value, ::cuda::thread_scope_system>{value};
}

// Lets other threads run, this warp's other lanes too.
_CCCL_HOST_DEVICE inline void nap([[maybe_unused]] unsigned nanoseconds) noexcept
{
  NV_IF_ELSE_TARGET(NV_IS_DEVICE, (__nanosleep(nanoseconds);), (std::this_thread::yield();))
}

// Pauses between looks at what a running thread is about to do.
class backoff
{
public:
  // Doubles from 64 ns, at most `doublings` times.
  _CCCL_HOST_DEVICE void pause(unsigned doublings = 4) noexcept
  {
    nap(64U << (pauses_ < doublings ? pauses_ : doublings));
    ++pauses_;
  }

  // After some seconds. It counts pauses, not time, which also passes while a debugger or another process has the GPU.
  [[nodiscard]] _CCCL_HOST_DEVICE bool is_overdue() const noexcept
  {
    return pauses_ >= (1U << 23);
  }

private:
  unsigned pauses_ = 0;
};

// 0 on the host.
[[nodiscard]] _CCCL_HOST_DEVICE inline unsigned lane_number() noexcept
{
  unsigned number = 0;
  NV_IF_TARGET(NV_IS_DEVICE, (asm("mov.u32 %0, %%laneid;" : "=r"(number));))
  return number;
}

// The same for threads that run side by side: the number of the multiprocessor, or of the host's thread.
[[nodiscard]] _CCCL_HOST_DEVICE inline unsigned processor_number() noexcept
{
  unsigned number = 0;
  NV_IF_ELSE_TARGET(NV_IS_DEVICE, (asm("mov.u32 %0, %%smid;" : "=r"(number));),
                    (number = static_cast<unsigned>(std::hash<std::thread::id>{}(std::this_thread::get_id()));))
  return number;
}

// Random enough to send threads to different places.
class scatter
{
public:
  _CCCL_HOST_DEVICE scatter() noexcept
  {
    NV_IF_ELSE_TARGET(NV_IS_DEVICE,
                      (state_ = static_cast<unsigned>(clock64()) + processor_number() * 1000003 + lane_number();),
                      (static thread_local unsigned calls = 0; state_ = ++calls;))
  }

  // Gives the same numbers to the lanes that make it together, so that their accesses can be to one line.
  [[nodiscard]] _CCCL_HOST_DEVICE static scatter for_warp() noexcept
  {
    scatter same;
    same.state_ -= lane_number();
    return same;
  }

  // From 0 to `count` - 1.
  [[nodiscard]] _CCCL_HOST_DEVICE unsigned below(unsigned count) noexcept
  {
    state_ = (state_ ^ (state_ >> 15)) * 0x9E3779B1U + 1;
    return static_cast<unsigned>((std::uint64_t{state_} * count) >> 32);
  }

private:
  unsigned state_ = 0;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
