// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// An arena_ref, sub_arena_ref or heap_ref as a standard allocator.

#pragma once

#include <cuda/__kernel_memory/bits.h>
#include <cuda/std/type_traits>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

template <class T, class Ref>
class kernel_allocator
{
public:
  using value_type                             = T;
  using propagate_on_container_move_assignment = ::cuda::std::true_type;
  using propagate_on_container_swap            = ::cuda::std::true_type;

  template <class U>
  struct rebind
  {
    using other = kernel_allocator<U, Ref>;
  };

  _CCCL_HOST_DEVICE kernel_allocator(Ref source) noexcept
      : source_(source)
  {}

  template <class U>
  _CCCL_HOST_DEVICE kernel_allocator(const kernel_allocator<U, Ref>& other) noexcept
      : source_(other.ref())
  {}

  // Stops the kernel if there is no room.
  [[nodiscard]] _CCCL_HOST_DEVICE T* allocate(std::size_t count) const noexcept
  {
    return static_cast<T*>(source_.allocate(bytes_of<T>(count), alignof(T)));
  }

  [[nodiscard]] _CCCL_HOST_DEVICE T* try_allocate(std::size_t count) const noexcept
  {
    return static_cast<T*>(source_.try_allocate(bytes_of<T>(count), alignof(T)));
  }

  _CCCL_HOST_DEVICE void deallocate(T* elements, std::size_t count) const noexcept
  {
    source_.deallocate(static_cast<void*>(elements), bytes_of<T>(count), alignof(T));
  }

  [[nodiscard]] _CCCL_HOST_DEVICE Ref ref() const noexcept
  {
    return source_;
  }

  template <class U>
  [[nodiscard]] _CCCL_HOST_DEVICE bool operator==(const kernel_allocator<U, Ref>& other) const noexcept
  {
    return source_ == other.ref();
  }

  template <class U>
  [[nodiscard]] _CCCL_HOST_DEVICE bool operator!=(const kernel_allocator<U, Ref>& other) const noexcept
  {
    return !(*this == other);
  }

private:
  Ref source_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI

namespace cuda::mr
{
using ::cccl_async::kernel_allocator;
} // namespace cuda::mr
