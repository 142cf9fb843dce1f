// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Spares a small radix sort the copies back from temporary storage, which take twice as long to queue as its kernel.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/our_policies.h>

#include <cstddef>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// CUB asks for a single byte only if one block sorts everything. That block has all its input in registers before it
// writes any output, so the two may be the same memory.
template <class Derived, class... DoubleBuffers>
CCCL_ASYNC_DETAIL_ABI_TAG _CCCL_HOST_DEVICE void sort_one_tile_in_place(::std::size_t storage_bytes,
                                                                        DoubleBuffers&... buffers)
{
  if (storage_bytes == 1 && cuda_cub::is_served<Derived>())
  {
    ((buffers.d_buffers[1] = buffers.d_buffers[0]), ...);
  }
}

template <class Derived, class... DoubleBuffers>
CCCL_ASYNC_DETAIL_ABI_TAG _CCCL_HOST_DEVICE void skip_copy_to_self(DoubleBuffers&... buffers)
{
  if (may_be_served<Derived>)
  {
    ((buffers.selector = buffers.d_buffers[1] == buffers.d_buffers[0] ? 0 : buffers.selector), ...);
  }
}

} // namespace cuda_cub
THRUST_NAMESPACE_END
