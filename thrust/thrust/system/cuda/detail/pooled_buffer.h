// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Memory from the default pool of a stream's device, or from the resource that has been set in its place.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/detail/raw_pointer_cast.h>
#include <thrust/system/detail/bad_alloc.h>

#include <cuda/__stream_pool/default_pool.h>
#include <cuda/std/utility>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

template <class T>
using pooled_buffer = ::cuda::std::pair<T*, ::std::ptrdiff_t>;

// These two are templates, since under -fno-exceptions a throw outside one is an error even if it is never called.
template <class = void>
[[noreturn]] CCCL_ASYNC_DETAIL_SLOW_PATH void throw_refusal(const ::cccl_async::request& asked, const char* purpose,
                                                            const ::cccl_async::outcome& result)
{
  throw system::detail::bad_alloc(::cccl_async::describe_failure(asked, purpose, result).data());
}

template <class = void>
[[nodiscard]] void* allocate_pooled(cudaStream_t stream, const ::cccl_async::request& asked, const char* purpose)
{
  const auto result = ::cccl_async::allocate_by_default(::cccl_async::inspect_stream(stream), asked);
  if (!result.ok())
  {
    cuda_cub::throw_refusal(asked, purpose, result);
  }
  return result.address;
}

// A negative count is too large, like any other that overflows.
template <class T>
[[nodiscard]] CCCL_ASYNC_DETAIL_ABI_TAG pooled_buffer<T> get_pooled_buffer(cudaStream_t stream, ::std::ptrdiff_t count)
{
  const ::cccl_async::request asked{static_cast<::std::size_t>(count), sizeof(T), alignof(T)};
  return {static_cast<T*>(cuda_cub::allocate_pooled(stream, asked, "temporary storage")), count};
}

template <class Pointer>
CCCL_ASYNC_DETAIL_ABI_TAG void return_pooled_buffer(cudaStream_t stream, Pointer buffer) noexcept
{
  ::cccl_async::deallocate_by_default(::cccl_async::inspect_stream(stream), thrust::raw_pointer_cast(buffer));
}

} // namespace cuda_cub
THRUST_NAMESPACE_END
