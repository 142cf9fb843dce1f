// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "lane_particles.cuh"
#include "steps.h"
#include "vector_step.cuh"

#include <thrust/device_vector.h>
#include <thrust/system/cuda/stream_vector.h>

namespace bench
{

using thrust::cuda::no_init;
using vector = thrust::cuda::stream_vector<unsigned>;

void our_device_vector_step(lane& on)
{
  thrust::device_vector<unsigned> keys(on.size);
  fill_and_sort(thrust::cuda::par_nosync.on(on.stream), keys.data().get(), on.size);
}

void preallocated_vector_step(lane& on)
{
  fill_and_sort(thrust::cuda::par_nosync.on(on.stream), on.keys, on.size);
}

void stream_vector_step(lane& on)
{
  vector keys(on.size, no_init, on.stream);
  fill_and_sort(keys.policy(), keys.data().get(), on.size);
}

void zeroed_stream_vector_step(lane& on)
{
  vector keys(on.size, on.stream);
  fill_and_sort(keys.policy(), keys.data().get(), on.size);
}

void our_particle_step(lane& on)
{
  vector cells(on.size, no_init, on.stream);
  vector order(on.size, no_init, on.stream);
  particles::sort_into_cells(cells.policy(), particle_arrays(on, cells.data().get(), order.data().get()));
}

} // namespace bench
