// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// An element type that counts its live objects on the device, and notices use outside its lifetime.

#pragma once

#include "check.h"

namespace test
{

// Each translation unit has counts of its own.
namespace // NOLINT(misc-anonymous-namespace-in-header)
{

__device__ int live_objects; // NOLINT(misc-definitions-in-headers)
__device__ int lifetime_faults; // NOLINT(misc-definitions-in-headers)

struct tracked
{
  __host__ __device__ tracked(int initial = -1)
      : value(initial)
  {
    count(1);
  }

  __host__ __device__ tracked(const tracked& other)
      : tracked(other.value)
  {
    other.count(0);
  }

  tracked& operator=(const tracked&) = default;

  __host__ __device__ ~tracked()
  {
    count(-1);
    *static_cast<volatile int*>(&mark) = 0;
  }

  __host__ __device__ void count([[maybe_unused]] int change) const
  {
#ifdef __CUDA_ARCH__
    atomicAdd(&live_objects, change);
    atomicAdd(&lifetime_faults, mark == alive ? 0 : 1);
#endif
  }

  static constexpr int alive = 0x600D;
  int value;
  int mark = alive;
};

// Waits for the device.
inline int read_counter(const int& counter)
{
  int value = 0;
  check(cudaDeviceSynchronize());
  check(cudaMemcpyFromSymbol(&value, counter, sizeof value));
  return value;
}

} // namespace
} // namespace test
