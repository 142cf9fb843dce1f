// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A resource or an allocator of the user's, behind one interface that has no type of theirs in it.

#pragma once

#include <cuda/__cccl_async/runtime.h>

#include <cstddef>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

struct resource_router;

class erased_resource
{
public:
  erased_resource()                                  = default;
  erased_resource(const erased_resource&)            = delete;
  erased_resource& operator=(const erased_resource&) = delete;
  virtual ~erased_resource()                         = default;

  [[nodiscard]] virtual void* allocate(cudaStream_t stream, std::size_t bytes, std::size_t alignment)            = 0;
  virtual void deallocate(cudaStream_t stream, void* address, std::size_t bytes, std::size_t alignment) noexcept = 0;

  // If not, `deallocate` waits for the stream.
  [[nodiscard]] virtual bool is_stream_ordered() const noexcept = 0;

  // Of a default resource: the copy in the library that set it, which is loaded for as long as the resource's code is.
  const resource_router* router = nullptr;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
