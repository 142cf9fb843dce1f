// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What the base asks before its calls to cudaMalloc and cudaFree: those of device_allocator, and of thrust::malloc.

#pragma once

#include <thrust/detail/config.h>

#include <cuda/__stream_pool/vector_memory.h>

#include <nv/target>

#include <type_traits>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// The base's resources for managed and for pinned memory are the same template. The functions are compared as types,
// since to GCC under -fsanitize a comparison of their addresses is no constant.
template <auto Allocate>
inline constexpr bool is_cuda_malloc =
  ::std::is_same_v<::std::integral_constant<decltype(Allocate), Allocate>,
                   ::std::integral_constant<cudaError_t (*)(void**, ::std::size_t), cudaMalloc>>;

// With this macro thrust::malloc has a cache of the base's own, which must get back all that it gave.
#ifdef THRUST_CACHING_DEVICE_MALLOC
inline constexpr bool malloc_is_cuda_malloc = false;
#else
inline constexpr bool malloc_is_cuda_malloc = true;
#endif

template <bool IsCudaMalloc>
[[nodiscard]] CCCL_ASYNC_DETAIL_ABI_TAG _CCCL_HOST_DEVICE void* scoped_malloc([[maybe_unused]] ::std::size_t bytes)
{
  if constexpr (IsCudaMalloc)
  {
    NV_IF_TARGET(NV_IS_HOST, (return ::cccl_async::vector_memory::try_allocate(bytes);))
  }
  return nullptr;
}

template <bool IsCudaMalloc>
[[nodiscard]] CCCL_ASYNC_DETAIL_ABI_TAG _CCCL_HOST_DEVICE bool scoped_free([[maybe_unused]] void* address) noexcept
{
  if constexpr (IsCudaMalloc)
  {
    NV_IF_TARGET(NV_IS_HOST, (return ::cccl_async::vector_memory::try_deallocate(address);))
  }
  return false;
}

} // namespace cuda_cub
THRUST_NAMESPACE_END
