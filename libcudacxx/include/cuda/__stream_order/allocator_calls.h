// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The stream-ordered pair for any allocator: its own, or else its synchronous pair.

#pragma once

#include <cuda/__stream_order/protocol.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::stream_order
{
inline namespace CCCL_ASYNC_DETAIL_EXCEPTION_MODE
{

template <class A, class Size>
[[nodiscard]] pointer_of<A> allocate_async(A& allocator, Size count, [[maybe_unused]] native_stream stream)
{
  stream_order::require_whole_pair<A>();
  if constexpr (protocol<A>::is_stream_ordered || protocol<A>::is_incomplete)
  {
    return allocator.allocate_async(count, stream);
  }
  else
  {
    return allocator.allocate(count);
  }
}

// Swallows what the allocator throws. Callers are destructors, where it would end the program.
template <class A, class Size>
void deallocate_async(A& allocator, pointer_of<A> address, Size count, [[maybe_unused]] native_stream stream) noexcept
{
  stream_order::require_whole_pair<A>();
  CCCL_ASYNC_DETAIL_TRY
  {
    if constexpr (protocol<A>::is_stream_ordered)
    {
      allocator.deallocate_async(address, count, stream);
    }
    else if constexpr (!protocol<A>::is_incomplete)
    {
      allocator.deallocate(address, count);
    }
  }
  CCCL_ASYNC_DETAIL_CATCH_ALL {} // NOLINT(bugprone-empty-catch)
}

} // namespace CCCL_ASYNC_DETAIL_EXCEPTION_MODE
} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::stream_order
