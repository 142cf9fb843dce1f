// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Launches a kernel that does a whole algorithm, and gives its blocks zeroed memory in which to meet.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/one_launch/tiling.cuh>
#include <cub/util_device.cuh>

#include <cuda/__stream_pool/zeroed_scratch.h>

#include <array>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

// The start of one half of a `zeroed_scratch`. The words that the kernel has asked for follow it.
struct scratch_layout
{
  static constexpr int most_groups = 4;

  // Each has a cache line of its own, since blocks poll one while others add to another.
  alignas(128) unsigned tickets;
  unsigned handed; // The chunks of an expansion.
  alignas(128) unsigned progress;
  alignas(128) unsigned readers[most_groups]; // NOLINT(modernize-avoid-c-arrays): see `tile_values`.

  [[nodiscard]] _CCCL_DEVICE unsigned long long* words()
  {
    return reinterpret_cast<unsigned long long*>(this + 1);
  }
};

// No kernel asks for more, unless it passes on values of over 128 bytes.
inline constexpr int usual_scratch_words = 16384;

// Empty if a kernel's only block has no use for it.
struct CCCL_ASYNC_DETAIL_ABI_TAG scratch_halves
{
  scratch_halves() = default;

  scratch_halves(void* for_this, void* for_next, std::size_t half_bytes)
      : zeroed(static_cast<scratch_layout*>(for_this))
      , to_zero(static_cast<uint4*>(for_next))
      , count(static_cast<unsigned>(half_bytes / sizeof(uint4)))
  {}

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

struct grid_shape
{
  int blocks;
  int threads;
  int scratch_words; // 0 if it needs no scratch at all.

  [[nodiscard]] constexpr std::size_t scratch_bytes() const
  {
    return sizeof(scratch_layout) + (static_cast<std::size_t>(scratch_words) * sizeof(unsigned long long));
  }
};

// 0 on failure, which no problem fits.
[[nodiscard]] inline int multiprocessors() noexcept
{
  int count = 0;
  return ::cccl_async::runtime::multiprocessors(count) == cudaSuccess ? count : 0;
}

// The architecture of the code that the device runs, such as 900. It is 0 on failure.
[[nodiscard]] inline int built_for()
{
  int version = 0;
  return PtxVersion(version) == cudaSuccess ? version : 0;
}

// For a kernel whose blocks loop over tiles. The device is not asked about so few that any could run them.
[[nodiscard]] inline int blocks_for(int tiles, int for_each_multiprocessor) noexcept
{
  constexpr int few = 64;
  return larger(1, tiles <= few ? tiles : clamped(for_each_multiprocessor * multiprocessors(), few, tiles));
}

// A kernel that begins with `follows_previous_kernel` may start while that one ends, which shortens a queued call.
enum class start : unsigned char
{
  in_turn,
  early
};

// Hidden like the kernel, which only its own library's runtime knows.
template <class... Parameters>
[[nodiscard]] _CCCL_VISIBILITY_HIDDEN cudaError_t launch_kernel(void (*kernel)(scratch_halves, Parameters...),
                                                                grid_shape grid, cudaStream_t stream, start when,
                                                                scratch_halves halves, const Parameters&... arguments)
{
  const bool is_early = when == start::early
                        && (::cccl_async::all_have_grid_wait<CCCL_ASYNC_DETAIL_ARCHITECTURES>
                            || built_for() >= ::cccl_async::first_with_grid_wait);
  std::array<const void*, 1 + sizeof...(Parameters)> pointers{&halves, &arguments...};
  return ::cccl_async::runtime::launch(reinterpret_cast<const void*>(kernel), static_cast<unsigned>(grid.blocks),
                                       static_cast<unsigned>(grid.threads), const_cast<void**>(pointers.data()), stream,
                                       is_early);
}

// For one launch, on a stream that is not capturing. The scratch goes back to the pool when the launcher ends.
//
// The functions that launch an algorithm take any type with such a `launch`, and return what it does.
class CCCL_ASYNC_DETAIL_ABI_TAG launcher
{
public:
  // Null stands for the default pool.
  explicit launcher(const ::cccl_async::stream_state& stream, ::cccl_async::pool* from = nullptr) noexcept
      : stream_(stream.handle)
      , scratch_(stream, from)
  {}

  // If false, the kernel will not run.
  template <class... Parameters>
  [[nodiscard]] _CCCL_VISIBILITY_HIDDEN bool launch(void (*kernel)(scratch_halves, Parameters...), grid_shape grid,
                                                    const Parameters&... arguments)
  {
    scratch_halves halves;
    if (grid.scratch_words != 0)
    {
      if (!scratch_.take(grid.scratch_bytes()))
      {
        return false;
      }
      halves = {scratch_.zeroed(), scratch_.to_zero(), scratch_.half_bytes()};
    }
    const bool launched =
      one_launch::launch_kernel(kernel, grid, stream_, start::early, halves, arguments...) == cudaSuccess;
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
