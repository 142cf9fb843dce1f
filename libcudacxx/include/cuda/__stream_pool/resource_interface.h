// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The members that make a class a stream-ordered resource, in the spellings of every CCCL 3 release.

#pragma once

#include <cuda/__cccl_async/config.h>
#include <cuda/__cccl_async/message.h>
#include <cuda/__cccl_async/stream_state.h>
#include <cuda/__stream_pool/request.h>

#if CCCL_ASYNC_DETAIL_HAS_STREAM_DIRECTORY
#  include <cuda/__stream/stream_ref.h>
#else
#  include <cuda/stream_ref>
#endif
#if CCCL_ASYNC_DETAIL_HAS_RESOURCE_PROPERTIES
#  include <cuda/__memory_resource/properties.h>
#endif
#if CCCL_ASYNC_DETAIL_HAS_ENVIRONMENTS
#  include <cuda/__memory_resource/get_memory_resource.h>
#endif

#include <new>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

class CCCL_ASYNC_DETAIL_PROCESS_WIDE bad_alloc : public std::bad_alloc
{
public:
  explicit bad_alloc(const message& text) noexcept
      : text_(text)
  {}

  [[nodiscard]] const char* what() const noexcept override
  {
    return text_.data();
  }

private:
  message text_;
};

// Lets a reference to a resource stand in an environment as it is: `cuda::std::execution::env{stream, ref}`.
template <class Ref>
struct environment_entry
{
#if CCCL_ASYNC_DETAIL_HAS_ENVIRONMENTS
  [[nodiscard]] const Ref& query(const ::cuda::mr::get_memory_resource_t& /*query*/) const noexcept
  {
    return static_cast<const Ref&>(*this);
  }
#endif

private:
  friend Ref;

  environment_entry() = default;
};

// `Resource` has `obtain(request, stream)` and `give_back(address, stream)`, where a null stream means synchronously.
//
// Allocation throws std::bad_alloc and gives null for zero bytes. Freeing never throws, and needs only the address.
template <class Resource>
class resource_interface
{
public:
  using cccl_async_spares_captures = void;

  // Memory for work on `stream` from now on. The stream must belong to the resource's device.
  //
  // Leave `PerThread` alone. It gives stream 0 the meaning that it has in the caller's translation unit.
  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  [[nodiscard]] void* allocate(::cuda::stream_ref stream, std::size_t bytes,
                               std::size_t alignment = driver_alignment) const
  {
    const stream_state state = inspect_stream(explicit_handle(stream.get(), PerThread));
    return self().obtain({bytes, 1, alignment}, &state);
  }

  // Frees after the work now on `stream`, which must be ordered after the allocation and after every use.
  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  void deallocate(::cuda::stream_ref stream, void* address, std::size_t /*bytes*/,
                  std::size_t /*alignment*/ = driver_alignment) const noexcept
  {
    if (address != nullptr)
    {
      const stream_state state = inspect_stream(explicit_handle(stream.get(), PerThread));
      self().give_back(address, &state);
    }
  }

  // Memory that any stream may use at once.
  [[nodiscard]] void* allocate_sync(std::size_t bytes, std::size_t alignment = driver_alignment) const
  {
    return self().obtain({bytes, 1, alignment}, nullptr);
  }

  // Frees at once. The allocation, if it was on a stream, and every use must have completed.
  void deallocate_sync(void* address, std::size_t /*bytes*/,
                       std::size_t /*alignment*/ = driver_alignment) const noexcept
  {
    if (address != nullptr)
    {
      self().give_back(address, nullptr);
    }
  }

  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  [[nodiscard]] void* allocate_async(std::size_t bytes, std::size_t alignment, ::cuda::stream_ref stream) const
  {
    return allocate<PerThread>(stream, bytes, alignment);
  }

  template <bool PerThread = CCCL_ASYNC_DETAIL_PER_THREAD_UNIT>
  void deallocate_async(void* address, std::size_t bytes, std::size_t alignment,
                        ::cuda::stream_ref stream) const noexcept
  {
    deallocate<PerThread>(stream, address, bytes, alignment);
  }

  [[nodiscard]] void* allocate(std::size_t bytes, std::size_t alignment = driver_alignment) const
  {
    return allocate_sync(bytes, alignment);
  }

  void deallocate(void* address, std::size_t bytes, std::size_t alignment = driver_alignment) const noexcept
  {
    deallocate_sync(address, bytes, alignment);
  }

#if CCCL_ASYNC_DETAIL_HAS_RESOURCE_PROPERTIES
  friend constexpr void get_property(const Resource& /*unused*/, ::cuda::mr::device_accessible /*unused*/) noexcept {}
#endif

private:
  friend Resource;

  resource_interface() = default;

  [[nodiscard]] const Resource& self() const noexcept
  {
    return static_cast<const Resource&>(*this);
  }
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
