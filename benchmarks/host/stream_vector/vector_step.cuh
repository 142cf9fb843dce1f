// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What happens between creating a vector and destroying it, the same for every kind of vector.

#pragma once

#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

#include <cstddef>

namespace bench
{

struct scrambled
{
  __host__ __device__ unsigned operator()(std::ptrdiff_t index) const
  {
    const unsigned mixed = static_cast<unsigned>(index) * 0x9E3779B9U;
    return (mixed ^ (mixed >> 16U)) * 0x85EBCA6BU;
  }
};

template <class Policy>
void fill_and_sort(const Policy& policy, unsigned* keys, std::size_t count)
{
  thrust::tabulate(policy, keys, keys + count, scrambled{});
  thrust::sort(policy, keys, keys + count);
}

} // namespace bench
