// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A lane's arrays as those of the particle example.

#pragma once

#include "../../../examples/particle_step.cuh"
#include "harness/lane.h"

namespace bench
{

inline particles::step_arrays particle_arrays(const lane& on, unsigned* cells, unsigned* order)
{
  return {on.size,
          reinterpret_cast<const particles::particle*>(on.keys),
          reinterpret_cast<particles::particle*>(on.values),
          static_cast<unsigned*>(on.preallocated),
          cells,
          order};
}

} // namespace bench
