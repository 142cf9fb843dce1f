// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Steps four particle systems side by side, each on its own stream. The host waits only to check the result.

#include "particle_step.cuh"

#include <thrust/system/cuda/stream_vector.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <random>
#include <vector>

namespace
{

using particles::particle;
using thrust::cuda::no_init;
using thrust::cuda::stream_vector;

constexpr std::size_t count = 65536;

stream_vector<particle> scattered(cudaStream_t stream)
{
  std::mt19937 random{std::random_device{}()};
  std::vector<particle> host(count);
  for (particle& each : host)
  {
    each = {static_cast<std::uint16_t>(random()), static_cast<std::uint16_t>(random())};
  }
  return {host.begin(), host.end(), stream};
}

class particle_system
{
public:
  explicit particle_system(cudaStream_t stream)
      : particles_(scattered(stream))
      , cell_starts_(particles::grid_cells, stream)
  {}

  // The local vectors are made and destroyed in stream order, while the work that uses them is still queued.
  void step()
  {
    cudaStream_t stream = particles_.stream();
    stream_vector<particle> sorted(count, no_init, stream);
    stream_vector<unsigned> cells(count, no_init, stream);
    stream_vector<unsigned> order(count, no_init, stream);
    particles::sort_into_cells(particles_.policy(),
                               {count, particles_.data().get(), sorted.data().get(), cell_starts_.data().get(),
                                cells.data().get(), order.data().get()});
    particles_.swap(sorted);
  }

  // Whether every particle lies in its cell's range.
  [[nodiscard]] bool is_binned() const
  {
    const auto all    = particles_.to_host();
    const auto starts = cell_starts_.to_host();
    for (std::size_t index = 0; index < count; ++index)
    {
      const std::size_t cell = cell_of(all[index]);
      if (index < starts[cell] || (cell + 1 < starts.size() && index >= starts[cell + 1]))
      {
        return false;
      }
    }
    return true;
  }

private:
  stream_vector<particle> particles_;
  stream_vector<unsigned> cell_starts_;
};

} // namespace

int main()
try
{
  std::vector<particle_system> systems;
  for (int made = 0; made < 4; ++made)
  {
    cudaStream_t stream = nullptr; // Never destroyed, so it outlives its vectors.
    if (const cudaError_t status = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking); status != cudaSuccess)
    {
      std::printf("No usable GPU (%s).\n", cudaGetErrorName(status));
      return 77;
    }
    systems.emplace_back(stream);
  }
  for (int step = 0; step < 100; ++step)
  {
    for (particle_system& system : systems)
    {
      system.step();
    }
  }
  const bool right = std::all_of(systems.begin(), systems.end(), [](const auto& system) { return system.is_binned(); });
  std::printf("100 steps of 4 systems of %zu particles: result %s\n", count, right ? "correct" : "WRONG");
  return right ? 0 : 1;
}
catch (const std::exception& error)
{
  std::fprintf(stderr, "particles: %s\n", error.what());
  return 1;
}
