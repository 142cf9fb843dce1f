// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What the base asks before its calls to cudaMalloc and cudaFree: those of device_allocator, and of thrust::malloc.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/detail/raw_pointer_cast.h>

#include <cuda/__stream_pool/vector_memory.h>

#include <nv/target>

#include <type_traits>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// Compares types, since to GCC under -fsanitize a comparison of functions' addresses is no constant.
template <cudaError_t (*)(void**, ::std::size_t), cudaError_t (*)(void*)>
struct malloc_and_free;

// The base's resources for managed and for pinned memory are the same template, and so are some of its users'.
template <auto Allocate, auto Free>
inline constexpr bool is_cuda_malloc =
  ::std::is_same_v<malloc_and_free<Allocate, Free>, malloc_and_free<cudaMalloc, cudaFree>>;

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

template <bool IsCudaMalloc, class Pointer>
[[nodiscard]] CCCL_ASYNC_DETAIL_ABI_TAG _CCCL_HOST_DEVICE bool
scoped_free([[maybe_unused]] const Pointer& address) noexcept
{
  if constexpr (IsCudaMalloc)
  {
    NV_IF_TARGET(NV_IS_HOST, (return ::cccl_async::vector_memory::try_deallocate(thrust::raw_pointer_cast(address));))
  }
  return false;
}

} // namespace cuda_cub
THRUST_NAMESPACE_END
