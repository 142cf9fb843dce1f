// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One spelling for programs that free by hand and for those that leave it to the collector.

#pragma once

#include <cuda/gc>
#include <cuda/kernel_vector>

#include <cstdlib>

namespace bench
{

// Device malloc in kernels, and the host's for the reference results.
struct malloc_ref
{
  [[nodiscard]] __host__ __device__ static void* try_allocate(std::size_t bytes, std::size_t /*alignment*/)
  {
    return bytes <= PTRDIFF_MAX ? malloc(bytes) : nullptr;
  }

  [[nodiscard]] __host__ __device__ static void* allocate(std::size_t bytes, std::size_t alignment)
  {
    return try_allocate(bytes, alignment);
  }

  __host__ __device__ static void deallocate(void* block, std::size_t /*bytes*/, std::size_t /*alignment*/)
  {
    if (block != nullptr)
    {
      free(block);
    }
  }
};

template <class Ref>
struct by_hand
{
  static constexpr bool frees = true;

  template <class T>
  using pointer = T*;
  template <class T>
  using field = T*;
  template <class T>
  using vector = cuda::kernel_vector<T, Ref>;

  template <class T, class... Arguments>
  [[nodiscard]] __host__ __device__ T* make(const Arguments&... arguments) const
  {
    return new (ref.allocate(sizeof(T), alignof(T))) T{arguments...};
  }

  template <class T>
  [[nodiscard]] __host__ __device__ vector<T>* make_vector(std::size_t size = 0) const
  {
    return new (ref.allocate(sizeof(vector<T>), alignof(vector<T>))) vector<T>(ref, size);
  }

  template <class T>
  __host__ __device__ void drop(T* object) const
  {
    object->~T();
    ref.deallocate(object, sizeof(T), alignof(T));
  }

  Ref ref;
};

struct collected
{
  static constexpr bool frees = false;

  template <class T>
  using pointer = cuda::gc::root<T>;
  template <class T>
  using field = cuda::gc::member<T>;
  template <class T>
  using vector = cuda::gc::array<T>;

  template <class T, class... Arguments>
  [[nodiscard]] __host__ __device__ pointer<T> make(const Arguments&... arguments) const
  {
    return ref.make<T>(arguments...);
  }

  template <class T>
  [[nodiscard]] __host__ __device__ pointer<vector<T>> make_vector(std::size_t size = 0) const
  {
    return ref.make<vector<T>>(ref, size);
  }

  template <class Pointer>
  __host__ __device__ static void drop(const Pointer& /*object*/)
  {}

  cuda::gc::heap_ref ref;
};

template <class Memory, class T>
using pointer = typename Memory::template pointer<T>;
template <class Memory, class T>
using field = typename Memory::template field<T>;
template <class Memory, class T>
using vector = typename Memory::template vector<T>;

// Frees a chain that is linked through `next`.
template <class Memory, class Pointer>
__host__ __device__ void drop_chain(const Memory& memory, [[maybe_unused]] const Pointer& first)
{
  if constexpr (Memory::frees)
  {
    for (Pointer node = first; node != nullptr;)
    {
      memory.drop(cuda::std::exchange(node, node->next));
    }
  }
}

// For the programs' inputs and checksums.
struct mixer
{
  __host__ __device__ unsigned next()
  {
    state = state * 1664525 + 1013904223;
    return state >> 8;
  }

  __host__ __device__ void add(std::size_t value)
  {
    state = state * 31 + static_cast<unsigned>(value);
  }

  unsigned state;
};

} // namespace bench
