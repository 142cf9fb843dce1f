// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One step of a particle simulation's neighbour grid: bin, sort by key, scan and gather. Builds on stock CCCL too.

#pragma once

#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/for_each.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <cstddef>
#include <cstdint>

namespace particles
{

// A position in the unit square, in fixed point.
struct alignas(4) particle
{
  std::uint16_t x;
  std::uint16_t y;
};

inline constexpr std::size_t grid_cells = std::size_t{64} * 64;

__host__ __device__ inline unsigned cell_of(particle position)
{
  return (position.y / 1024U) * 64 + position.x / 1024U;
}

// Device arrays. `cell_starts` has an entry for each cell, and the others one for each particle.
struct step_arrays
{
  std::size_t count;
  const particle* unsorted;
  particle* sorted;
  unsigned* cell_starts;
  unsigned* cells; // Scratch.
  unsigned* order; // Scratch.
};

struct bin_particle
{
  __device__ void operator()(unsigned index) const
  {
    arrays.cells[index] = cell_of(arrays.unsorted[index]);
    arrays.order[index] = index;
    atomicAdd(&arrays.cell_starts[arrays.cells[index]], 1U);
  }

  step_arrays arrays;
};

// Queues the step on the policy's stream.
template <class Policy>
void sort_into_cells(const Policy& policy, const step_arrays& arrays)
{
  thrust::fill_n(policy, arrays.cell_starts, grid_cells, 0U);
  thrust::for_each_n(policy, thrust::counting_iterator<unsigned>{0}, arrays.count, bin_particle{arrays});
  thrust::sort_by_key(policy, arrays.cells, arrays.cells + arrays.count, arrays.order);
  thrust::exclusive_scan(policy, arrays.cell_starts, arrays.cell_starts + grid_cells, arrays.cell_starts);
  thrust::gather(policy, arrays.order, arrays.order + arrays.count, arrays.unsorted, arrays.sorted);
}

} // namespace particles
