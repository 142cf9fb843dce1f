// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Thrust's host systems need no CUDA library, and a host compiler can still name the CUDA policies.
//
// RUN: %{cxx} -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP %s -o %t && %t
// RUN: %{cxx} -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_OMP -fopenmp %s -o %t && %t
// RUN: %if tbb %{ %{cxx} -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_TBB %s -o %t %{tbb} && %t %}
// RUN: %{cxx} -fsyntax-only %s

#include <thrust/allocator_traits.h>
#include <thrust/execution_policy.h>

#ifndef CCCL_ASYNC_VERSION
#  error "A Thrust execution policy must define CCCL_ASYNC_VERSION."
#endif

#if THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA
auto policy_on(cudaStream_t stream)
{
  return thrust::cuda::par_nosync.on(stream);
}
#else
#  include <thrust/device_vector.h>
#  include <thrust/sort.h>

int main()
{
  thrust::device_vector<int> keys{3, 1, 2};
  thrust::sort(thrust::device(thrust::device_allocator<char>{}), keys.begin(), keys.end());
  return keys == thrust::device_vector<int>{1, 2, 3} ? 0 : 1;
}
#endif
