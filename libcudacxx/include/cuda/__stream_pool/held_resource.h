// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Makes an erased_resource of a resource, an allocator, a pointer to either, or a pair of functions.

#pragma once

#include <cuda/__cccl_async/message.h>
#include <cuda/__stream_order/bytes.h>
#include <cuda/__stream_pool/erased_resource.h>

#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

template <class Source>
class held_resource final : public erased_resource
{
  using offered = stream_order::protocol<std::remove_pointer_t<Source>>;

public:
  explicit held_resource(Source source)
      : source_(std::move(source))
  {
    stream_order::require_whole_pair<std::remove_pointer_t<Source>>();
  }

  [[nodiscard]] void* allocate(cudaStream_t stream, std::size_t bytes, std::size_t alignment) override
  {
    return stream_order::allocate_bytes(stream_order::dereferenced(source_), bytes, alignment, stream);
  }

  void deallocate(cudaStream_t stream, void* address, std::size_t bytes, std::size_t alignment) noexcept override
  {
    if constexpr (!offered::is_stream_ordered)
    {
      runtime::wait_for_stream(stream); // It fails only if the device has, and then no work runs.
    }
    stream_order::deallocate_bytes(stream_order::dereferenced(source_), address, bytes, alignment, stream);
  }

  [[nodiscard]] bool is_stream_ordered() const noexcept override
  {
    return offered::is_stream_ordered;
  }

private:
  Source source_;
};

template <class Resource>
using protocol_of = stream_order::protocol<std::remove_pointer_t<std::decay_t<Resource>>>;

// The resource is copied or moved if it can be, and otherwise referred to.
template <class Resource>
[[nodiscard]] std::unique_ptr<erased_resource> hold(Resource&& resource, const char* caller)
{
  using held = std::decay_t<Resource>;
  if constexpr (std::is_pointer_v<held>)
  {
    if (resource == nullptr)
    {
      throw std::invalid_argument{formatted("%s: the resource is a null pointer", caller).data()};
    }
  }
  if constexpr (std::is_constructible_v<held, Resource>)
  {
    return std::make_unique<held_resource<held>>(std::forward<Resource>(resource));
  }
  else
  {
    static_assert(std::is_lvalue_reference_v<Resource>, "A temporary that cannot be moved would dangle.");
    return cccl_async::hold(std::addressof(resource), caller);
  }
}

template <class Allocate, class Deallocate>
class function_pair
{
  static_assert(std::is_invocable_r_v<void*, Allocate&, std::size_t, cudaStream_t>,
                "The first function must be like void* allocate(std::size_t bytes, cudaStream_t stream).");
  static_assert(std::is_invocable_v<Deallocate&, void*, std::size_t, cudaStream_t>,
                "The second function must be like void deallocate(void* p, std::size_t bytes, cudaStream_t stream).");

public:
  function_pair(Allocate allocates, Deallocate deallocates)
      : allocate_(std::move(allocates))
      , deallocate_(std::move(deallocates))
  {
    if (is_null(allocate_) || is_null(deallocate_))
    {
      throw std::invalid_argument{"set_upstream: a function is null"};
    }
  }

  [[nodiscard]] void* allocate(cudaStream_t stream, std::size_t bytes, std::size_t /*alignment*/)
  {
    return allocate_(bytes, stream);
  }

  void deallocate(cudaStream_t stream, void* address, std::size_t bytes, std::size_t /*alignment*/)
  {
    deallocate_(address, bytes, stream);
  }

private:
  // A pointer or a std::function may be.
  template <class Function>
  static bool is_null([[maybe_unused]] const Function& function)
  {
    if constexpr (std::is_constructible_v<Function, std::nullptr_t>)
    {
      return function == nullptr;
    }
    return false;
  }

  Allocate allocate_;
  Deallocate deallocate_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
