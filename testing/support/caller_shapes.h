// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The ways in which libraries give Thrust their own temporary storage. Each must behave as with stock CCCL.

#pragma once

#include "allocators.h"

#include <thrust/device_malloc_allocator.h>
#include <thrust/execution_policy.h>
#include <thrust/memory.h>

#include <memory_resource>

namespace test
{

// RMM's.
template <class Allocator>
struct derived_attached_policy
    : thrust::detail::execute_with_allocator<Allocator, thrust::cuda_cub::execute_on_stream_nosync_base>
{
  derived_attached_policy(const Allocator& allocator, cudaStream_t own)
      : derived_attached_policy::execute_with_allocator(thrust::cuda::par_nosync(allocator).on(own))
  {}
};

// XGBoost's and AMReX's.
struct overriding_allocator : thrust::device_malloc_allocator<char>
{
  explicit overriding_allocator(backend& target)
      : to(&target)
  {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
  [[nodiscard]] pointer allocate(size_type count) const
  {
    return pointer(static_cast<char*>(to->allocate(count, {})));
  }

  void deallocate(pointer address, size_type count) const
  {
    to->deallocate(address.get(), count, {});
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  backend* to;
};

// A stream converts to the hint.
struct hinted_allocator : synchronous_allocator
{
  using synchronous_allocator::allocate;
  using synchronous_allocator::synchronous_allocator;

  static char* allocate(std::size_t /*count*/, const void* /*hint*/)
  {
    return nullptr;
  }
};

// Members that compile only with an allocator's arguments.
struct forwarding_allocator
{
  using value_type = char;

  template <class... Arguments>
  [[nodiscard]] auto allocate(Arguments... arguments) const
  {
    return inner.allocate(arguments...);
  }

  void deallocate(char* address, std::size_t count) const
  {
    inner.deallocate(address, count);
  }

  synchronous_allocator inner;
};

struct half_allocator : synchronous_allocator
{
  using synchronous_allocator::synchronous_allocator;

  static char* allocate_async(std::size_t /*count*/, cudaStream_t /*stream*/)
  {
    return nullptr;
  }
};

struct counting_allocator : synchronous_allocator
{
  using synchronous_allocator::synchronous_allocator;

  char* allocate(std::size_t count) // NOLINT(bugprone-derived-method-shadowing-base-method)
  {
    ++allocations;
    return synchronous_allocator::allocate(count);
  }

  int allocations = 0;
};

class pmr_resource final : public std::pmr::memory_resource
{
public:
  explicit pmr_resource(backend& target)
      : to_(&target)
  {}

private:
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override
  {
    return to_->allocate(bytes, {});
  }

  void do_deallocate(void* address, std::size_t bytes, std::size_t /*alignment*/) override
  {
    to_->deallocate(address, bytes, {});
  }

  [[nodiscard]] bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override
  {
    return this == &other;
  }

  backend* to_;
};

// Remembers the size of its one block, which the two policies below are not told when they free it.
struct sized_backend
{
  [[nodiscard]] void* allocate(std::size_t size)
  {
    bytes = size;
    return to->allocate(size, {});
  }

  void deallocate(void* address) const
  {
    to->deallocate(address, bytes, {});
  }

  backend* to;
  std::size_t bytes = 0;
};

// ArrayFire's.
struct buffer_policy : thrust::cuda_cub::execute_on_stream_nosync_base<buffer_policy>
{
  sized_backend* from = nullptr;
};

template <class T>
auto get_temporary_buffer(const buffer_policy& policy, std::ptrdiff_t count)
{
  auto* const address = static_cast<T*>(policy.from->allocate(sizeof(T) * static_cast<std::size_t>(count)));
  return cuda::std::make_pair(thrust::pointer<T, buffer_policy>(address), count);
}

template <class Pointer>
void return_temporary_buffer(const buffer_policy& policy, Pointer buffer)
{
  policy.from->deallocate(thrust::raw_pointer_cast(buffer));
}

struct malloc_policy : thrust::cuda_cub::execute_on_stream_nosync_base<malloc_policy>
{
  sized_backend* from = nullptr;
};

inline void* malloc(malloc_policy& policy, std::size_t bytes)
{
  return policy.from->allocate(bytes);
}

template <class Pointer>
void free(malloc_policy& policy, Pointer address)
{
  policy.from->deallocate(thrust::raw_pointer_cast(address));
}

// Calls `use(name, policy)` with a policy of each shape over `target`.
template <class Use>
void with_each_synchronous_shape(backend& target, cudaStream_t stream, Use use)
{
  using thrust::cuda::par_nosync;
  use("derived from an attached policy", derived_attached_policy{synchronous_allocator{target}, stream});
  use("minimal allocator", par_nosync(synchronous_allocator{target}).on(stream));
  use("overrides allocate", par_nosync(overriding_allocator{target}).on(stream));
  use("takes a hint", par_nosync(hinted_allocator{target}).on(stream));
  use("forwards", par_nosync(forwarding_allocator{synchronous_allocator{target}}).on(stream));
  use("half a pair", par_nosync(half_allocator{target}).on(stream));

  thrust_resource resource{target};
  use("thrust::mr resource", par_nosync(&resource).on(stream));
  pmr_resource pmr{target};
  use("std::pmr", par_nosync(std::pmr::polymorphic_allocator<char>{&pmr}).on(stream));

  sized_backend sized{&target};
  buffer_policy with_buffers;
  with_buffers.from = &sized;
  use("own get_temporary_buffer", with_buffers.on(stream));
  malloc_policy with_malloc;
  with_malloc.from = &sized;
  use("own malloc", with_malloc.on(stream));
}

} // namespace test
