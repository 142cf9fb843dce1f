// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "lane_particles.cuh"
#include "steps.h"
#include "vector_step.cuh"

#include <thrust/device_vector.h>

namespace bench
{

void stock_device_vector_step(lane& on)
{
  thrust::device_vector<unsigned> keys(on.size);
  fill_and_sort(thrust::cuda::par_nosync.on(on.stream), keys.data().get(), on.size);
}

// With scratch arrays made once, which is the best that stock allows.
void stock_particle_step(lane& on)
{
  unsigned* const cells = static_cast<unsigned*>(on.preallocated) + particles::grid_cells;
  particles::sort_into_cells(thrust::cuda::par_nosync.on(on.stream), particle_arrays(on, cells, cells + on.size));
}

} // namespace bench
