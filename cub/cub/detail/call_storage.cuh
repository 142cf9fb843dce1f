// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Where a CUB call's temporary storage comes from, in CUB's terms: errors are returned, and nothing throws.

#pragma once

#include <cuda/__cccl_async/source_scope.h>
#include <cuda/__stream_order/bytes.h>
#include <cuda/__stream_pool/default_pool.h>
#include <cuda/std/__memory/addressof.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{
inline namespace CCCL_ASYNC_DETAIL_EXCEPTION_MODE
{

// The default pool of the stream's device, or the resource that has been set in its place.
struct default_storage
{
  [[nodiscard]] static cudaError_t allocate(cudaStream_t stream, void*& address, std::size_t bytes) noexcept
  {
    CCCL_ASYNC_DETAIL_TRY
    {
      const outcome result = allocate_by_default(inspect_stream(stream), {bytes, 1, driver_alignment});
      address              = result.address;
      return error_of(result);
    }
    CCCL_ASYNC_DETAIL_CATCH_ALL
    {
      return cudaErrorMemoryAllocation;
    }
  }

  static cudaError_t deallocate(cudaStream_t stream, void* address, std::size_t /*bytes*/) noexcept
  {
    deallocate_by_default(inspect_stream(stream), address);
    return cudaSuccess;
  }

private:
  static cudaError_t error_of(const outcome& result) noexcept
  {
    switch (result.reason)
    {
      case refusal::none:
        return cudaSuccess;
      case refusal::cuda_error:
        return result.status;
      case refusal::capture_without_pools:
        return cudaErrorStreamCaptureUnsupported;
      default:
        return cudaErrorMemoryAllocation;
    }
  }
};

// A resource or an allocator of the user's. One that is only synchronous may assume that freed memory is idle.
template <class Source>
struct given_storage
{
  using offered = stream_order::protocol<Source>;
  static_assert(offered::is_stream_ordered || offered::is_synchronous || offered::is_incomplete,
                "The first argument of cub::with_temp_storage must be a stream, a memory resource or an allocator.");

  [[nodiscard]] cudaError_t allocate(cudaStream_t stream, void*& address, std::size_t bytes) const noexcept
  {
    stream_order::require_whole_pair<Source>();
    if (source == nullptr)
    {
      return cudaErrorInvalidValue;
    }
    if (const cudaError_t obstacle = offered::is_stream_ordered ? cudaSuccess : obstacle_to_waiting(stream))
    {
      return obstacle;
    }
    const auto scope = cccl_async::source_scope(source, stream);
    CCCL_ASYNC_DETAIL_TRY
    {
      address = stream_order::allocate_bytes(*source, bytes, driver_alignment, stream);
      return address != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
    }
    CCCL_ASYNC_DETAIL_CATCH_ALL
    {
      return cudaErrorMemoryAllocation;
    }
  }

  cudaError_t deallocate(cudaStream_t stream, void* address, std::size_t bytes) const noexcept
  {
    const auto scope         = cccl_async::source_scope(source, stream);
    const cudaError_t status = offered::is_stream_ordered ? cudaSuccess : runtime::wait_for_stream(stream);
    stream_order::deallocate_bytes(*source, address, bytes, driver_alignment, stream);
    return status;
  }

  Source* source;
};

template <class Source>
auto storage_from(Source& source) noexcept
{
  if constexpr (std::is_pointer_v<Source>)
  {
    return given_storage<std::remove_pointer_t<Source>>{source};
  }
  else
  {
    return given_storage<Source>{::cuda::std::addressof(source)};
  }
}

} // namespace CCCL_ASYNC_DETAIL_EXCEPTION_MODE
} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
