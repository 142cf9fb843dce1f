// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The example's kernels as an expert runs them on stock CCCL: with PyTorch's allocator attached, as ATen does.

#include "../../examples/pytorch/sorted_sums.cuh"
#include "../../examples/pytorch/sorted_sums.h"

#include <c10/cuda/CUDACachingAllocator.h>

namespace
{

struct torch_allocator
{
  using value_type = char;

  static char* allocate(std::size_t bytes)
  {
    return static_cast<char*>(c10::cuda::CUDACachingAllocator::raw_alloc(bytes));
  }

  static void deallocate(char* address, std::size_t /*bytes*/)
  {
    c10::cuda::CUDACachingAllocator::raw_delete(address);
  }
};

} // namespace

void sorted_sums(cudaStream_t stream, const float* weights, std::int64_t count, float* sums, std::int32_t* order)
{
  sorted_sums_under(thrust::cuda::par_nosync(torch_allocator{}).on(stream), weights, count, sums, order);
}
