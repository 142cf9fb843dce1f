// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The linker's --wrap sends each function below here first. CMakeLists.txt reads their names from this file.

#include "runtime_timer.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <vector>

namespace bench
{
namespace
{

using clock = std::chrono::steady_clock;

bool timing = false;
std::vector<std::pair<const char*, clock::duration>> samples;

template <class Call>
auto timed(const char* kind, Call call)
{
  if (!timing)
  {
    return call();
  }
  const auto start  = clock::now();
  const auto result = call();
  samples.emplace_back(kind, clock::now() - start);
  return result;
}

clock::duration time_of_nothing()
{
  std::array<clock::duration, 101> times{};
  for (clock::duration& time : times)
  {
    const auto start = clock::now();
    time             = clock::now() - start;
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

} // namespace

void start_timing_the_runtime()
{
  samples.clear();
  timing = true;
}

runtime_times stop_timing_the_runtime()
{
  timing                        = false;
  const clock::duration nothing = time_of_nothing();
  runtime_times sums;
  for (const auto& [kind, time] : samples)
  {
    ++sums[kind].calls;
    sums[kind].time += time - nothing;
  }
  return sums;
}

} // namespace bench

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, misc-use-internal-linkage): the linker's names.
#define WRAP(name, kind, parameters, arguments)                                                                        \
  extern "C" int __real_##name parameters;                                                                             \
  extern "C" int __wrap_##name parameters                                                                              \
  {                                                                                                                    \
    return bench::timed(kind, [&] { return __real_##name arguments; });                                                \
  }

using std::size_t;

WRAP(__cudaLaunchKernel, "launches",
     (void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared, void* stream),
     (kernel, grid, block, arguments, shared, stream))
WRAP(cudaLaunchKernel, "launches", (void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared, void* stream),
     (kernel, grid, block, arguments, shared, stream))
WRAP(cudaLaunchKernelExC, "launches", (void* configuration, void* kernel, void** arguments),
     (configuration, kernel, arguments))
WRAP(cudaMemsetAsync, "memsets", (void* to, int value, size_t bytes, void* stream), (to, value, bytes, stream))
WRAP(cudaMemcpyAsync, "copies", (void* to, void* from, size_t bytes, int kind, void* stream),
     (to, from, bytes, kind, stream))
WRAP(cudaMallocAsync, "allocations and frees", (void** address, size_t bytes, void* stream), (address, bytes, stream))
WRAP(cudaFreeAsync, "allocations and frees", (void* address, void* stream), (address, stream))
WRAP(cudaStreamSynchronize, "waits", (void* stream), (stream))
WRAP(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, "occupancy queries",
     (int* blocks, void* kernel, int threads, size_t shared, unsigned flags), (blocks, kernel, threads, shared, flags))
WRAP(cudaFuncGetAttributes, "kernel attributes", (void* attributes, void* kernel), (attributes, kernel))
WRAP(cudaFuncSetAttribute, "kernel attributes", (void* kernel, int attribute, int value), (kernel, attribute, value))
WRAP(cudaDeviceGetAttribute, "device queries", (int* value, int attribute, int device), (value, attribute, device))
WRAP(cudaGetDevice, "device queries", (int* device), (device))
WRAP(cudaGetLastError, "error checks", (), ())
WRAP(cudaPeekAtLastError, "error checks", (), ())
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, misc-use-internal-linkage)
