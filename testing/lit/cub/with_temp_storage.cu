// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The adaptor needs no exceptions, and says what is wrong with a call that cannot work.
//
// RUN: %{nvcc} -c %s -o %t.o -Xcompiler=-fno-exceptions
// RUN: not %{nvcc} -c %s -o %t.o -DMISTAKES 2> %t.log
// RUN: grep 'Give it every argument between the size and the stream' %t.log
// RUN: grep 'must be a stream, a memory resource or an allocator' %t.log

#include <cub/with_temp_storage.cuh>

// Not CUB's own, whose header needs exceptions in later releases.
template <class T>
cudaError_t add_up(void* storage, std::size_t& bytes, const T* in, T* out, int count, cudaStream_t stream);

struct resource
{
  void* allocate(cudaStream_t stream, std::size_t bytes, std::size_t alignment);
  void deallocate(cudaStream_t stream, void* address, std::size_t bytes, std::size_t alignment);
};

bool sum_twice(const int* in, int* out, int count)
{
  const auto sum = CCCL_ASYNC_CUB(add_up);
#ifdef MISTAKES
  return cub::with_temp_storage(nullptr, sum, in, out, count, count)
         == cub::with_temp_storage(1.5, nullptr, sum, in, out, count);
#else
  return cub::with_temp_storage(nullptr, sum, in, out, count)
         == cub::with_temp_storage(resource{}, nullptr, sum, in, out, count);
#endif
}
