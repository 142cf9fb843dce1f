// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Stops an algorithm whose allocator returned null. CUB would take it for a query of the size, and skip the work.

#pragma once

#include <thrust/detail/stream_order/objects.h>

#include <nv/target>

THRUST_NAMESPACE_BEGIN
namespace detail
{

// A buffer that is too short is a failure that the caller already handles.
template <class T, class Buffer, class Size>
_CCCL_HOST_DEVICE void refuse_null_buffer([[maybe_unused]] const Buffer& buffer, [[maybe_unused]] Size count)
{
  NV_IF_TARGET(NV_IS_HOST,
               (if (count != 0 && buffer.first.get() == nullptr && static_cast<Size>(buffer.second) >= count) {
                 stream_order::refuse(count, sizeof(T), "the allocator returned null");
               }))
}

} // namespace detail
THRUST_NAMESPACE_END
