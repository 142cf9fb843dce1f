// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Allocators and resources of every shape that can be attached to a policy. All pass their calls to one backend.

#pragma once

#include <thrust/device_ptr.h>
#include <thrust/mr/allocator.h>
#include <thrust/mr/memory_resource.h>

#include <cuda/stream_pool>

#include <cstddef>
#include <optional>

namespace test
{

// Counts bytes. No stream means a synchronous call.
class backend
{
public:
  backend()                          = default;
  backend(const backend&)            = delete;
  backend& operator=(const backend&) = delete;
  virtual ~backend()                 = default;

  virtual void* allocate(std::size_t bytes, std::optional<cudaStream_t> stream)                 = 0;
  virtual void deallocate(void* address, std::size_t bytes, std::optional<cudaStream_t> stream) = 0;
};

// Only what PyTorch's and CuPy's have: no rebind, and no default constructor.
struct synchronous_allocator
{
  using value_type = char;

  explicit synchronous_allocator(backend& target)
      : to(&target)
  {}

  [[nodiscard]] char* allocate(std::size_t count) const
  {
    return static_cast<char*>(to->allocate(count, {}));
  }

  void deallocate(char* address, std::size_t count) const
  {
    to->deallocate(address, count, {});
  }

  backend* to;
};

struct dual_allocator : synchronous_allocator
{
  using synchronous_allocator::synchronous_allocator;

  [[nodiscard]] char* allocate_async(std::size_t count, cudaStream_t stream) const
  {
    return static_cast<char*>(to->allocate(count, stream));
  }

  void deallocate_async(char* address, std::size_t count, cudaStream_t stream) const
  {
    to->deallocate(address, count, stream);
  }
};

// Stream-ordered only, with a fancy pointer, elements wider than a byte, and stream_ref.
struct fancy_allocator
{
  using value_type = double;
  using pointer    = thrust::device_ptr<double>;

  [[nodiscard]] pointer allocate_async(std::size_t count, cuda::stream_ref stream) const
  {
    return pointer(static_cast<double*>(to->allocate(count * sizeof(double), stream.get())));
  }

  void deallocate_async(pointer address, std::size_t count, cuda::stream_ref stream) const
  {
    to->deallocate(address.get(), count * sizeof(double), stream.get());
  }

  backend* to;
};

// CCCL 3.0's spelling.
struct stream_last_resource
{
  [[nodiscard]] void* allocate_async(std::size_t bytes, std::size_t /*alignment*/, cuda::stream_ref stream) const
  {
    return to->allocate(bytes, stream.get());
  }

  void deallocate_async(void* address, std::size_t bytes, std::size_t /*alignment*/, cuda::stream_ref stream) const
  {
    to->deallocate(address, bytes, stream.get());
  }

  backend* to;
};

// The spelling of later releases.
struct stream_first_resource
{
  [[nodiscard]] void* allocate(cuda::stream_ref stream, std::size_t bytes, std::size_t alignment)
  {
    last_alignment = alignment;
    return to->allocate(bytes, stream.get());
  }

  void deallocate(cuda::stream_ref stream, void* address, std::size_t bytes, std::size_t /*alignment*/) const
  {
    to->deallocate(address, bytes, stream.get());
  }

  backend* to;
  std::size_t last_alignment = 0;
};

// TVM's.
struct thrust_resource : thrust::mr::memory_resource<void*>
{
  explicit thrust_resource(backend& target)
      : to(&target)
  {}

  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override
  {
    return to->allocate(bytes, {});
  }

  void do_deallocate(void* address, std::size_t bytes, std::size_t /*alignment*/) override
  {
    to->deallocate(address, bytes, {});
  }

  backend* to;
};

} // namespace test
