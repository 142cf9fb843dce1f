// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Zeroed memory for a kernel, in temporary storage that others may have used.

#pragma once

#include <cuda/__cccl_async/runtime.h>

#include <cstddef>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// It takes a memset, which would be a large part of a small call. But as in a `zeroed_scratch`, a captured kernel
// zeroes the block's other half. If the next kernel gets the same block and follows that one directly, then nothing
// can come between them in any replay, and the graph needs no memset there.
class temporary_scratch
{
public:
  temporary_scratch(cudaStream_t stream, bool is_capturing, void* block, std::size_t half_bytes) noexcept
      : stream_(stream)
      , is_capturing_(is_capturing)
      , use_{0, nullptr, static_cast<char*>(block), half_bytes, false}
  {}

  // Just before the launch.
  [[nodiscard]] cudaError_t prepare() noexcept
  {
    const use& last = last_use();
    if (is_capturing_ && runtime::capture_id(stream_, use_.capture) == cudaSuccess && last.kernel != nullptr
        && last.capture == use_.capture && last.block == use_.block && last.half_bytes == use_.half_bytes
        && last.kernel == runtime::last_captured_node(stream_))
    {
      follows_kernel_     = true;
      use_.is_second_half = !last.is_second_half;
      return cudaSuccess;
    }
    return runtime::fill_async(zeroed(), 0, use_.half_bytes, stream_);
  }

  // Rather than a memset.
  [[nodiscard]] bool follows_kernel() const noexcept
  {
    return follows_kernel_;
  }

  [[nodiscard]] void* zeroed() const noexcept
  {
    return use_.block + (use_.is_second_half ? use_.half_bytes : 0);
  }

  [[nodiscard]] void* to_zero() const noexcept
  {
    return use_.block + (use_.is_second_half ? 0 : use_.half_bytes);
  }

  [[nodiscard]] std::size_t bytes_to_zero() const noexcept
  {
    return is_capturing_ ? use_.half_bytes : 0;
  }

  // Just after the launch.
  void note_launch() noexcept
  {
    use_.kernel = is_capturing_ ? runtime::last_captured_node(stream_) : nullptr;
    last_use()  = use_;
  }

private:
  struct use
  {
    unsigned long long capture;
    cudaGraphNode_t kernel;
    char* block;
    std::size_t half_bytes;
    bool is_second_half;
  };

  static use& last_use() noexcept
  {
    static thread_local use last{};
    return last;
  }

  cudaStream_t stream_;
  bool is_capturing_;
  bool follows_kernel_ = false;
  use use_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
