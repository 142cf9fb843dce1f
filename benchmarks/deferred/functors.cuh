// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The functions that all contenders give their algorithms.

#pragma once

#include "program_set.h"

namespace bench
{

struct degree
{
  const int* offsets;

  __host__ __device__ int operator()(visit at) const
  {
    return offsets[at.vertex + 1] - offsets[at.vertex];
  }
};

struct neighbour
{
  const int* offsets;
  const int* targets;

  __host__ __device__ visit operator()(visit at, int which) const
  {
    return {targets[offsets[at.vertex] + which], at.distance + 1};
  }
};

struct claim
{
  int* distances;

  __device__ bool operator()(visit at) const
  {
    return atomicCAS(&distances[at.vertex], -1, at.distance) == -1;
  }
};

// No vertex has been reached but the first.
inline void start_search(const search_data& with)
{
  cudaMemsetAsync(with.distances, -1, static_cast<std::size_t>(with.vertices) * sizeof(int), with.stream);
  cudaMemsetAsync(with.distances, 0, sizeof(int), with.stream);
  cudaMemsetAsync(with.frontier, 0, sizeof(visit), with.stream);
}

struct is_even
{
  template <class T>
  __host__ __device__ bool operator()(T value) const
  {
    return value % 2 == 0;
  }
};

struct is_highest
{
  __host__ __device__ bool operator()(unsigned value) const
  {
    return value == ~0U;
  }
};

struct own_less
{
  __host__ __device__ bool operator()(unsigned one, unsigned other) const
  {
    return one < other;
  }
};

struct triple
{
  __host__ __device__ unsigned operator()(unsigned& value) const
  {
    return 3 * value;
  }
};

struct triple_in_place
{
  __host__ __device__ void operator()(unsigned& value) const
  {
    value *= 3;
  }
};

// An expansion that gives about as many outputs as it has inputs, and fewer.
struct few_copies
{
  __host__ __device__ unsigned operator()(unsigned value) const
  {
    return value % 8 / 3;
  }
};

struct nth_copy
{
  __host__ __device__ unsigned operator()(unsigned value, unsigned which) const
  {
    return value + which;
  }
};

} // namespace bench
