// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Launches a kernel that does a whole algorithm, and gives its blocks zeroed memory in which to meet.

#pragma once

#include <cub/config.cuh>
#include <cub/util_device.cuh>

#include <cuda/__stream_pool/zeroed_scratch.h>

#include <nv/target>

#include <array>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

inline constexpr int warp_lanes     = 32;
inline constexpr unsigned all_lanes = 0xFFFFFFFFU;

[[nodiscard]] _CCCL_HOST_DEVICE constexpr int divide_up(int count, int step)
{
  return (count + step - 1) / step;
}

[[nodiscard]] _CCCL_HOST_DEVICE constexpr int clamped(int value, int least, int most)
{
  const int capped = value < most ? value : most;
  return capped > least ? capped : least;
}

// A kernel takes its number of items as any type with these members, so that the number may also be in device memory.
// It is at least 1 and at most the bound.
struct host_size
{
  int count;

  [[nodiscard]] int bound() const
  {
    return count;
  }

  [[nodiscard]] _CCCL_DEVICE int get() const
  {
    return count;
  }
};

// The start of one half of a `zeroed_scratch`. The words that the kernel has asked for follow it.
struct scratch_layout
{
  // Each has a cache line of its own, since blocks poll the second while others add to the first.
  alignas(128) unsigned tickets;
  alignas(128) unsigned progress;

  [[nodiscard]] _CCCL_DEVICE unsigned long long* words()
  {
    return reinterpret_cast<unsigned long long*>(this + 1);
  }
};

// Empty if a kernel's only block has no use for it.
struct CCCL_ASYNC_DETAIL_ABI_TAG scratch_halves
{
  scratch_layout* zeroed = nullptr;
  uint4* to_zero         = nullptr;
  unsigned count         = 0; // Of `to_zero`.

  // Every thread of the kernel calls this before it may return.
  _CCCL_DEVICE void zero_for_next_kernel() const
  {
    for (unsigned index = (blockIdx.x * blockDim.x) + threadIdx.x; index < count; index += gridDim.x * blockDim.x)
    {
      to_zero[index] = uint4{0, 0, 0, 0};
    }
  }
};

// Lets a kernel be launched to start while the one before it ends, which shortens a queued call. The
// compiler may move a read-only load above this, so a kernel that has one must not start early.
_CCCL_DEVICE inline void wait_for_previous_kernel()
{
  NV_IF_TARGET(NV_PROVIDES_SM_90, (asm volatile("griddepcontrol.wait;" :: : "memory");))
}

struct grid_shape
{
  int blocks;
  int threads;
  int scratch_words; // 0 if it needs no scratch at all.
  bool may_start_early = false; // Only if it begins with `wait_for_previous_kernel`.
};

// For one launch, on a stream that is not capturing. The scratch goes back to the pool when the launcher ends.
class CCCL_ASYNC_DETAIL_ABI_TAG launcher
{
public:
  // Null stands for the default pool.
  explicit launcher(const ::cccl_async::stream_state& stream, ::cccl_async::pool* from = nullptr) noexcept
      : stream_(stream.handle)
      , scratch_(stream, from)
  {}

  // 0 on failure, which no problem fits.
  [[nodiscard]] static int multiprocessors() noexcept
  {
    int count = 0;
    return ::cccl_async::runtime::multiprocessors(count) == cudaSuccess ? count : 0;
  }

  // The architecture of the code that the device runs, such as 900. It is 0 on failure.
  [[nodiscard]] static int built_for()
  {
    int version = 0;
    return PtxVersion(version) == cudaSuccess ? version : 0;
  }

  // If false, the kernel will not run. Hidden like the kernel, which only its own library's runtime knows.
  template <class... Parameters>
  [[nodiscard]] _CCCL_VISIBILITY_HIDDEN bool launch(void (*kernel)(scratch_halves, Parameters...), grid_shape grid,
                                                    const Parameters&... arguments)
  {
    scratch_halves halves;
    if (grid.scratch_words != 0)
    {
      if (!scratch_.take(sizeof(scratch_layout)
                         + (static_cast<std::size_t>(grid.scratch_words) * sizeof(unsigned long long))))
      {
        return false;
      }
      halves = {static_cast<scratch_layout*>(scratch_.zeroed()), static_cast<uint4*>(scratch_.to_zero()),
                static_cast<unsigned>(scratch_.half_bytes() / sizeof(uint4))};
    }
    std::array<const void*, 1 + sizeof...(Parameters)> pointers{&halves, &arguments...};
    const bool launched =
      ::cccl_async::runtime::launch(reinterpret_cast<const void*>(kernel), static_cast<unsigned>(grid.blocks),
                                    static_cast<unsigned>(grid.threads), const_cast<void**>(pointers.data()), stream_,
                                    grid.may_start_early && built_for() >= 900)
      == cudaSuccess;
    if (launched && grid.scratch_words != 0)
    {
      scratch_.swap_halves();
    }
    return launched;
  }

private:
  cudaStream_t stream_;
  ::cccl_async::zeroed_scratch scratch_;
};

} // namespace detail::one_launch
CUB_NAMESPACE_END
