// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A time-step loop that scans, sorts and waits. The same source builds against stock CCCL and against cccl-async.
// With --tuned, the device's default pool retains its memory, which is the best that one line does for stock.

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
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

void tune_default_pool()
{
  cudaMemPool_t pool            = nullptr;
  std::uint64_t keep_everything = UINT64_MAX;
  if (cudaDeviceGetDefaultMemPool(&pool, 0) != cudaSuccess
      || cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything) != cudaSuccess)
  {
    throw std::runtime_error{std::string{"cannot tune the default pool: "} + cudaGetErrorString(cudaGetLastError())};
  }
}

bool run(cudaStream_t stream, const std::string& name)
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
  std::printf("%16s: %7.1f us to scan and sort %zu keys, result %s\n", name.c_str(), elapsed.count() / steps, keys,
              result == expected ? "correct" : "WRONG");
  return result == expected;
}

} // namespace

int main(int count, char** arguments)
try
{
  const bool tuned = count == 2 && std::string{arguments[1]} == "--tuned";
  if (count > 1 && !tuned)
  {
    throw std::invalid_argument{"the only option is --tuned"};
  }
  cudaStream_t stream = nullptr;
  if (const cudaError_t status = cudaStreamCreate(&stream); status != cudaSuccess)
  {
    std::printf("No usable GPU (%s), so the example was built but not run.\n", cudaGetErrorName(status));
    return 77; // What test runners take for "skipped".
  }
  if (tuned)
  {
    tune_default_pool();
  }
  return run(stream, std::string{tuned ? "tuned " : ""} + library) ? 0 : 1;
}
catch (const std::exception& error)
{
  std::fprintf(stderr, "%s: %s\n", library, error.what());
  return 1;
}
