// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A parameter that takes a cudaStream_t or a cuda::stream_ref, without the headers of either.

#pragma once

#include <cuda/__cccl_async/config.h>

#include <type_traits>
#include <utility>

struct CUstream_st;

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::stream_order
{

using native_stream = ::CUstream_st*;

class stream_argument
{
public:
  constexpr stream_argument(native_stream stream) noexcept
      : stream_(stream)
  {}

  // cuda::stream_ref and its like.
  template <class Ref, std::enable_if_t<std::is_same_v<decltype(std::declval<const Ref&>().get()), native_stream>
                                          && !std::is_convertible_v<const Ref&, native_stream>,
                                        int> = 0>
  constexpr stream_argument(const Ref& ref) noexcept
      : stream_(ref.get())
  {}

  // RMM's stream view and its like.
  template <class View,
            std::enable_if_t<std::is_class_v<View> && std::is_convertible_v<const View&, native_stream>, int> = 0>
  constexpr stream_argument(const View& view) noexcept
      : stream_(view)
  {}

  [[nodiscard]] constexpr native_stream get() const noexcept
  {
    return stream_;
  }

private:
  native_stream stream_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::stream_order
