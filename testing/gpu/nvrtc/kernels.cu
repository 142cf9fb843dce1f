// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Kernels for NVRTC to compile. Each thread of each leaves the sum of the numbers below its index.

#include <cuda/arena>
#include <cuda/gc>
#include <cuda/heap>
#include <cuda/host_function>
#include <cuda/kernel_mutex>
#include <cuda/kernel_vector>

namespace
{

template <class Numbers>
__device__ int sum_through(Numbers& numbers)
{
  for (int number = 0; number < static_cast<int>(threadIdx.x); ++number)
  {
    numbers.push_back(number);
  }
  int sum = 0;
  for (const int number : numbers)
  {
    sum += number;
  }
  return sum;
}

template <class Ref>
__device__ int sum_in(Ref source)
{
  cuda::kernel_vector<int, Ref> numbers{source};
  return sum_through(numbers);
}

} // namespace

extern "C" __global__ void in_arena(cuda::mr::arena_ref arena, int* sums)
{
  cuda::mr::sub_arena own{arena, 4096};
  sums[threadIdx.x] = threadIdx.x % 2 == 0 ? sum_in(arena) : sum_in(own.ref());
}

extern "C" __global__ void in_heap(cuda::mr::heap_ref heap, int* sums)
{
  sums[threadIdx.x] = sum_in(heap);
}

extern "C" __global__ void in_collected_heap(cuda::gc::heap_ref heap, int* sums)
{
  const cuda::gc::root<cuda::gc::array<int>> numbers = heap.make<cuda::gc::array<int>>(heap);
  heap.collect();
  sums[threadIdx.x] = sum_through(*numbers);
}

extern "C" __global__ void on_host(cuda::host_function_ref<int(int)> sum_below, int* sums)
{
  sums[threadIdx.x] = sum_below(static_cast<int>(threadIdx.x)).value;
}

// Each thread adds its own number to the sums of all later ones.
extern "C" __global__ void under_lock(cuda::kernel_mutex<>* mutex, int* sums)
{
  const cuda::kernel_lock_guard guard{*mutex};
  for (unsigned later = threadIdx.x + 1; later < blockDim.x; ++later)
  {
    sums[later] += static_cast<int>(threadIdx.x);
  }
}

// So that NVRTC sees the members that no kernel above calls.
template class cccl_async::gc::array<int>;
template class cccl_async::gc::md_array<int, 2>;
template class cccl_async::gc::member<cuda::gc::array<int>>;
template class cccl_async::gc::root<cuda::gc::array<int>>;
template class cccl_async::host_function_ref<void()>;
template class cccl_async::kernel_shared_mutex<>;
template class cccl_async::kernel_vector<int, cuda::mr::heap_ref>;
