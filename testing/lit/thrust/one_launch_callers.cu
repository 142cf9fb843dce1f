// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Every caller compiles our kernels, so they must take the iterators and types that stock's do.
//
// RUN: %{nvcc} --extended-lambda -c %s -o %t.o

#include <thrust/copy.h>
#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/scan.h>

#include <vector>

struct typed_discard : thrust::discard_iterator<>
{
  using value_type = int;
};

struct explicit_zero
{
  __host__ __device__ explicit explicit_zero(int start = 0)
      : value(start)
  {}

  __host__ __device__ bool operator<(const explicit_zero& other) const
  {
    return value < other.value;
  }

  int value;
};

// Its iterators' members are the host's alone, though its memory may be managed.
void scan_vectors(std::vector<int>& keys, std::vector<int>& values)
{
  thrust::inclusive_scan_by_key(thrust::device, keys.begin(), keys.end(), values.begin(), values.begin());
}

void count_by_copying(thrust::device_ptr<int> first, thrust::device_ptr<int> last)
{
  thrust::copy_if(first, last, typed_discard{}, [] __device__(int value) { return value > 0; });
}

const explicit_zero* least(const explicit_zero* first, const explicit_zero* last)
{
  return thrust::min_element(thrust::cuda::par_nosync, first, last);
}
