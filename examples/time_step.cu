// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A time-step loop that scans, sorts and waits. The same source builds against stock CCCL and against cccl-async.

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <numeric>
#include <random>
#include <vector>

namespace
{

constexpr std::size_t keys = 65536;
constexpr int steps        = 200;

#ifdef CCCL_ASYNC_VERSION
constexpr const char* library = "cccl-async";
#else
constexpr const char* library = "stock CCCL";
#endif

void step(cudaStream_t stream, thrust::device_vector<unsigned>& a)
{
  auto policy = thrust::cuda::par_nosync.on(stream);
  thrust::inclusive_scan(policy, a.begin(), a.end(), a.begin());
  thrust::sort(policy, a.begin(), a.end());
  cudaStreamSynchronize(stream);
}

bool run(cudaStream_t stream)
{
  std::vector<unsigned> expected(keys);
  std::generate(expected.begin(), expected.end(), std::mt19937{std::random_device{}()});
  thrust::device_vector<unsigned> a = expected;

  step(stream, a); // Loads the kernels.
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; done < steps; ++done)
  {
    step(stream, a);
  }
  const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;

  for (int done = 0; done <= steps; ++done)
  {
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
    std::sort(expected.begin(), expected.end());
  }
  std::vector<unsigned> result(keys);
  thrust::copy(a.begin(), a.end(), result.begin());
  std::printf("%s: %7.1f us to scan and sort %zu keys, result %s\n", library, elapsed.count() / steps, keys,
              result == expected ? "correct" : "WRONG");
  return result == expected;
}

} // namespace

int main()
try
{
  cudaStream_t stream = nullptr;
  if (const cudaError_t status = cudaStreamCreate(&stream); status != cudaSuccess)
  {
    std::printf("No usable GPU (%s), so the example was built but not run.\n", cudaGetErrorName(status));
    return 77; // What test runners take for "skipped".
  }
  return run(stream) ? 0 : 1;
}
catch (const std::exception& error)
{
  std::fprintf(stderr, "%s: %s\n", library, error.what());
  return 1;
}
