// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The members that make a traits class stream-ordered.

#pragma once

#include <cuda/__stream_order/allocator_calls.h>

// A macro, because the base's class takes it as one inserted line.
#define CCCL_ASYNC_DETAIL_STREAM_ORDERED_TRAITS()                                                                      \
  template <class = void>                                                                                              \
  [[nodiscard]] static pointer allocate_async(allocator_type& allocator, size_type count,                              \
                                              ::cccl_async::stream_order::stream_argument stream)                      \
  {                                                                                                                    \
    return ::cccl_async::stream_order::allocate_async(allocator, count, stream.get());                                 \
  }                                                                                                                    \
  template <class = void>                                                                                              \
  static void deallocate_async(allocator_type& allocator, pointer address, size_type count,                            \
                               ::cccl_async::stream_order::stream_argument stream) noexcept                            \
  {                                                                                                                    \
    ::cccl_async::stream_order::deallocate_async(allocator, address, count, stream.get());                             \
  }
