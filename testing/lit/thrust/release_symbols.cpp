// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// No function that reaches a pool has a name that a release with other process-wide state could share.
//
// RUN: %{cxx} -c %s -o %t.o
// RUN: nm -C --defined-only %t.o | grep -E 'stream_pool|pooled|default_resource|held_resource|_temporary_buffer' > %t
// RUN: grep default_stream_pool %t
// RUN: not grep -vE 'abi[0-9]+' %t

#include <thrust/memory.h>
#include <thrust/system/cuda/default_resource.h>
#include <thrust/system/cuda/stream_allocator.h>

#include <cuda/stream_pool>

void use(cudaStream_t stream)
{
  cuda::mr::stream_pool own{0};
  thrust::cuda::set_default_resource(0, cuda::mr::stream_pool_ref{cuda::mr::default_stream_pool(0)});
  thrust::cuda::reset_default_resource(0);

  const auto policy = thrust::cuda::par_nosync.on(stream);
  thrust::return_temporary_buffer(policy, thrust::get_temporary_buffer<int>(policy, 1).first, 1);
  thrust::cuda::stream_allocator<int> allocator{stream};
  allocator.deallocate(allocator.allocate(1), 1);
}
