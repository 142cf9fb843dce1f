// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "units.h"

#include <thrust/execution_policy.h>
#include <thrust/sort.h>

namespace test
{
namespace
{

struct ascending
{
  __host__ __device__ bool operator()(unsigned left, unsigned right) const
  {
    return left < right;
  }
};

} // namespace

void sort_as_old_ptx(cudaStream_t stream, unsigned* keys, unsigned count)
{
  thrust::sort(thrust::cuda::par_nosync.on(stream), keys, keys + count, ascending{});
}

} // namespace test
