// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Runs par_nosync's storage on the model of the CUDA runtime, with what the series offers from its first pool on.

#include "../../host/fake/fake_gpu.h"

#include <thrust/execution_policy.h>
#include <thrust/memory.h>

#include <cuda/stream_pool>

#include <cstdio>
#include <new>

namespace
{

constexpr std::size_t device_bytes = std::size_t{1} << 30U;

// Gives how the storage was allocated.
fake::source use_storage(cudaStream_t stream, std::ptrdiff_t bytes)
{
  fake::gpu& gpu          = fake::gpu::instance();
  const auto policy       = thrust::cuda::par_nosync.on(stream);
  const auto storage      = thrust::get_temporary_buffer<char>(policy, bytes).first;
  const fake::source from = gpu.describe(storage.get()).from;
  gpu.use(stream, storage.get(), bytes);
  thrust::return_temporary_buffer(policy, storage, bytes);
  return from;
}

const char* try_storage(cudaStream_t stream, std::ptrdiff_t bytes)
{
  try
  {
    const fake::source from = use_storage(stream, bytes);
    if (from == fake::source::graph)
    {
      return "graph";
    }
    return from == fake::source::pool ? "pool" : "cudaMalloc";
  }
  catch (const std::bad_alloc&)
  {
    return "refused";
  }
}

void report_on_device(bool has_pools)
{
  fake::gpu& gpu                    = fake::gpu::instance();
  const fake::device& device        = gpu.add_device(device_bytes, has_pools);
  cudaStream_t stream               = gpu.add_stream(*device.primary);
  const cuda::mr::stream_pool& pool = cuda::mr::default_stream_pool(device.number);

  std::printf("%s,", try_storage(stream, 1000));
  std::printf(" too much %s,", try_storage(stream, 2 * device_bytes));
  gpu.begin_capture(stream);
  std::printf(" captured %s,", try_storage(stream, 1000));
  gpu.end_capture(stream);
  gpu.destroy_graph(stream);
  pool.set_fallback(true);
  std::printf(" fallback %s,", try_storage(stream, 1000));
  gpu.finish(stream);
  pool.trim();
  const std::size_t left = device.used_bytes - device.graph_bytes + pool.reserved_bytes(); // Graphs' is the driver's.
  std::printf(" %zu bytes left, %zu faults\n", left, gpu.take_faults().size());
}

} // namespace

int main() // NOLINT(bugprone-exception-escape): that fails the test.
{
  report_on_device(true);
  report_on_device(false);
}
