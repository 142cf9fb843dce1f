// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A breadth-first search of a grid, whose loop over the levels runs on the device. The host waits once.

#include <thrust/system/cuda/deferred.h>

#include <chrono>
#include <cstdio>
#include <exception>

namespace
{

namespace deferred = thrust::cuda::deferred;
using thrust::cuda::deferred_range;
using thrust::cuda::device_value;
using thrust::cuda::stream_vector;

constexpr int side = 1024;

struct visit
{
  int row;
  int column;
  int distance;
};

struct four_neighbours
{
  __device__ int operator()(visit /*from*/) const
  {
    return 4;
  }
};

struct neighbour
{
  __device__ visit operator()(visit from, int which) const
  {
    const int step = which % 2 == 0 ? 1 : -1;
    return {from.row + (which < 2 ? step : 0), from.column + (which < 2 ? 0 : step), from.distance + 1};
  }
};

// A predicate sees each element once, so it may have an effect.
struct is_first_visit
{
  int* distances;

  __device__ bool operator()(visit at) const
  {
    return at.row >= 0 && at.row < side && at.column >= 0 && at.column < side
           && atomicCAS(&distances[(at.row * side) + at.column], -1, at.distance) == -1;
  }
};

} // namespace

int main()
try
{
  cudaStream_t stream = nullptr;
  if (const cudaError_t status = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking); status != cudaSuccess)
  {
    std::printf("No usable GPU (%s).\n", cudaGetErrorName(status));
    return 77; // What test runners take for "skipped".
  }
  stream_vector<int> distances(std::size_t{side} * side, -1, stream);
  distances[0] = 0;
  stream_vector<visit> frontier_storage(side, stream); // It starts with the corner.
  stream_vector<visit> reached_storage(std::size_t{4} * side, stream);
  device_value<int> frontier_size{1, stream};
  device_value<int> reached_size{stream};
  device_value<int> shortfall{stream};
  const deferred_range frontier{frontier_storage, frontier_size.data(), shortfall.data()};
  const deferred_range reached{reached_storage, reached_size.data(), shortfall.data()};

  const deferred::loop search{stream, frontier_size.data(), [&](deferred::loop::policy policy) {
                                deferred::expand(policy, frontier, reached, four_neighbours{}, neighbour{});
                                deferred::copy_if(policy, reached, frontier, is_first_visit{distances.data().get()});
                              }};
  const auto start = std::chrono::steady_clock::now();
  search.launch();
  if (const int needed = shortfall.get(); needed != 0)
  {
    std::printf("A level needed room for %d vertices.\n", needed);
    return 1;
  }
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;

  const auto found = distances.to_host();
  bool right       = true;
  for (int vertex = 0; vertex < side * side; ++vertex)
  {
    right = right && found[vertex] == (vertex / side) + (vertex % side);
  }
  std::printf("%d levels in %.1f ms, result %s\n", (2 * side) - 1, elapsed.count(), right ? "correct" : "WRONG");
  return right ? 0 : 1;
}
catch (const std::exception& error)
{
  std::fprintf(stderr, "breadth_first: %s\n", error.what());
  return 1;
}
