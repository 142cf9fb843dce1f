// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// cub::with_temp_storage: any of CUB's device-wide algorithms in one call, without the size query and the buffer.

#pragma once

#include <cub/config.cuh>
#include <cub/detail/call_storage.cuh>

#include <type_traits>

// Makes an argument of an algorithm's name, which as a set of function templates cannot be one.
#define CCCL_ASYNC_CUB(...)                                                                                            \
  [](auto&... cccl_async_arguments) -> decltype(__VA_ARGS__(cccl_async_arguments...)) {                                \
    return __VA_ARGS__(cccl_async_arguments...);                                                                       \
  }

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{
inline namespace CCCL_ASYNC_DETAIL_EXCEPTION_MODE
{

template <class Algorithm, class... Arguments>
cudaError_t call_without_throwing(Algorithm& algorithm, Arguments&... arguments) noexcept
{
  CCCL_ASYNC_DETAIL_TRY
  {
    return algorithm(arguments...);
  }
  CCCL_ASYNC_DETAIL_CATCH_ALL
  {
    return cudaErrorUnknown;
  }
}

// Asks the size, allocates, runs and frees.
template <class Storage, class Algorithm, class... Arguments>
cudaError_t call_twice(const Storage& storage, cudaStream_t stream, Algorithm& algorithm,
                       Arguments&... arguments) noexcept
{
  static_assert(std::is_invocable_r_v<cudaError_t, Algorithm&, void*&, std::size_t&, Arguments&..., cudaStream_t&>,
                "cub::with_temp_storage calls algorithm(storage, bytes, arguments..., stream). Give it every argument "
                "between the size and the stream, those with defaults too, and no others.");
  void* address      = nullptr;
  std::size_t bytes  = 0;
  cudaError_t status = cccl_async::call_without_throwing(algorithm, address, bytes, arguments..., stream);

  const std::size_t allocated = bytes != 0 ? bytes : 1; // With null storage, the second call would only ask again.
  status                      = status == cudaSuccess ? storage.allocate(stream, address, allocated) : status;
  if (status != cudaSuccess)
  {
    return status;
  }
  void* lent              = address; // The algorithm gets references, and may write to them.
  status                  = cccl_async::call_without_throwing(algorithm, lent, bytes, arguments..., stream);
  const cudaError_t freed = storage.deallocate(stream, address, allocated);
  return status != cudaSuccess ? status : freed;
}

} // namespace CCCL_ASYNC_DETAIL_EXCEPTION_MODE
} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

CUB_NAMESPACE_BEGIN

// Runs `algorithm(storage, bytes, arguments..., stream)`, with storage from the default pool of the stream's device.
// Does not wait.
//
//   cub::with_temp_storage(stream, CCCL_ASYNC_CUB(cub::DeviceReduce::Sum), in, out, count);
//
// Leave `PerThread` alone. It gives stream 0 the meaning that it has in the caller's translation unit.
template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT, class Algorithm, class... Arguments>
[[nodiscard]] CCCL_ASYNC_DETAIL_ABI_TAG cudaError_t with_temp_storage(
  ::cccl_async::stream_order::stream_argument stream, Algorithm&& algorithm, Arguments&&... arguments) noexcept
{
  return ::cccl_async::call_twice(::cccl_async::default_storage{},
                                  ::cccl_async::explicit_handle(stream.get(), PerThread), algorithm, arguments...);
}

// The same with storage from a resource or an allocator, or a pointer to either. Waits only if that is synchronous.
template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT, class Source, class Algorithm, class... Arguments>
[[nodiscard]] CCCL_ASYNC_DETAIL_ABI_TAG cudaError_t
with_temp_storage(Source&& source, ::cccl_async::stream_order::stream_argument stream, Algorithm&& algorithm,
                  Arguments&&... arguments) noexcept
{
  return ::cccl_async::call_twice(::cccl_async::storage_from(source),
                                  ::cccl_async::explicit_handle(stream.get(), PerThread), algorithm, arguments...);
}

CUB_NAMESPACE_END
