// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What the tests of races need from units that are built for a certain architecture.

#pragma once

#include <cuda_runtime_api.h>

namespace test
{

// With a comparator, in a unit that has only PTX from before sm_90.
void sort_as_old_ptx(cudaStream_t stream, unsigned* keys, unsigned count);

// Lets the next kernel start at once, and only some milliseconds later writes count - 1 down to 0. Needs sm_90.
void count_down_late(cudaStream_t stream, unsigned* keys, unsigned count);

inline bool kernels_can_overlap()
{
  int major = 0;
  return cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0) == cudaSuccess && major >= 9;
}

} // namespace test
