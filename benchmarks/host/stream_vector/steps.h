// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Steps that make their own vectors.

#pragma once

#include "harness/lane.h"

namespace bench
{

// Create, fill, sort and destroy.
void stock_device_vector_step(lane& on);
void our_device_vector_step(lane& on);
void preallocated_vector_step(lane& on);
void stream_vector_step(lane& on);
void zeroed_stream_vector_step(lane& on);
void rmm_vector_step(lane& on); // Defined only if BENCH_HAS_RMM is.

// The particle example, which reads the lane's keys as positions.
void stock_particle_step(lane& on);
void our_particle_step(lane& on);

} // namespace bench
