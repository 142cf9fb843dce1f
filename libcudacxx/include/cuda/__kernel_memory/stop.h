// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Stops a kernel, and says why.

#pragma once

#include <cuda/__kernel_memory/atomics.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// The device's printf has no %zu.
using printed_size = unsigned long long;

#ifdef __CUDACC__
// Thousands of threads may fail together. One reports, and the others hold back the trap that would cut it short.
[[nodiscard]] __device__ inline bool is_first_to_stop() noexcept
{
  static unsigned stopping = 0; // Relaxed: it publishes nothing.
  if (atomically(stopping).exchange(1, memory_order_relaxed) == 0)
  {
    return true;
  }
  for (backoff wait; !wait.is_overdue();)
  {
    wait.pause();
  }
  return false;
}
#endif

template <class... Values>
[[noreturn]] CCCL_ASYNC_DETAIL_OUT_OF_LINE _CCCL_HOST_DEVICE void stop(const char* format, Values... values) noexcept
{
  NV_IF_ELSE_TARGET(NV_IS_DEVICE, (if (is_first_to_stop()) { printf(format, values...); } __trap();),
                    (std::fprintf(stderr, format, values...); std::abort();))
  _CCCL_UNREACHABLE();
}

// `owner` has its article.
[[noreturn]] _CCCL_HOST_DEVICE inline void stop_for_lack_of_memory(const char* owner, std::size_t bytes,
                                                                   std::size_t alignment, std::size_t capacity) noexcept
{
  const bool is_power_of_two = alignment != 0 && (alignment & (alignment - 1)) == 0;
  ::cccl_async::stop("cccl-async: cannot allocate %llu bytes with alignment %llu from %s of %llu bytes: %s\n",
                     printed_size{bytes}, printed_size{alignment}, owner, printed_size{capacity},
                     is_power_of_two ? "it is full" : "the alignment is not a power of two");
}

enum class bad_free : unsigned char
{
  none,
  foreign,
  not_in_use,
  too_long
};

[[noreturn]] _CCCL_HOST_DEVICE inline void stop_for_bad_free(const char* owner, const void* address, std::size_t bytes,
                                                             bad_free flaw) noexcept
{
  const char* reason = flaw == bad_free::foreign ? "a foreign free: it is not one of its blocks"
                                                 : "a double free: no block there is in use";
  ::cccl_async::stop("cccl-async: cannot free %llu bytes at %p to %s: %s\n", printed_size{bytes}, address, owner,
                     flaw == bad_free::too_long ? "the block is smaller than that" : reason);
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
