// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Launches and times the kernels of the in-kernel benchmark, and prints its rows as lines of JSON.

#pragma once

#include "median.h"

#include <cuda/version>

#include <cuda_runtime_api.h>

#include <cstdint>
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

namespace bench
{

inline void require(bool holds, const char* otherwise)
{
  if (!holds)
  {
    throw std::runtime_error{otherwise};
  }
}

inline void require(cudaError_t status)
{
  require(status == cudaSuccess, cudaGetErrorString(status));
}

__host__ __device__ constexpr std::uint64_t hashed(std::uint64_t value)
{
  value = (value + 1) * 0x9E3779B97F4A7C15ULL;
  value = (value ^ (value >> 32)) * 0xD6E8FEB86659FD93ULL;
  return value ^ (value >> 32);
}

template <class Body>
__global__ void run_threads(unsigned count, Body body)
{
  if (const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x; thread < count)
  {
    body(thread);
  }
}

template <class Body>
void launch(unsigned count, Body body)
{
  run_threads<<<(count + 255) / 256, 256>>>(count, body);
}

template <class T>
std::shared_ptr<T> zeroed(std::size_t count)
{
  T* made = nullptr;
  require(cudaMalloc(&made, count * sizeof(T)));
  require(cudaMemset(static_cast<void*>(made), 0, count * sizeof(T)));
  return {made, cudaFree};
}

// Of `term(thread)`.
template <class Term>
unsigned long long sum_over(unsigned threads, Term term)
{
  static const auto on_device = zeroed<unsigned long long>(1);
  unsigned long long total    = 0;
  require(cudaMemset(on_device.get(), 0, sizeof(total)));
  launch(threads, [term, sum = on_device.get()] __device__(unsigned thread) { atomicAdd(sum, term(thread)); });
  require(cudaMemcpy(&total, on_device.get(), sizeof(total), cudaMemcpyDeviceToHost));
  return total;
}

// The device's time for what `queue()` puts on the default stream.
template <class Queue>
double microseconds_of(Queue queue)
{
  cudaEvent_t start = nullptr;
  cudaEvent_t end   = nullptr;
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&end));
  require(cudaEventRecord(start));
  queue();
  require(cudaEventRecord(end));
  require(cudaEventSynchronize(end));
  float milliseconds = 0;
  require(cudaEventElapsedTime(&milliseconds, start, end));
  require(cudaEventDestroy(start));
  require(cudaEventDestroy(end));
  return 1000.0 * milliseconds;
}

using figures = std::map<std::string, double>;

// The medians of `count` samples after a warm-up. They stop after `budget` microseconds, and if the warm-up took that
// long, as device malloc's can, it is the only sample.
template <class Sample>
figures medians_of(Sample sample, double budget = 500'000, int count = 15)
{
  std::map<std::string, std::vector<double>> samples;
  double spent = 0;
  for (int round = 0; round <= count && spent < budget; ++round)
  {
    for (const auto& [name, time] : sample())
    {
      samples[name].push_back(time);
      spent += time;
    }
  }
  figures medians;
  for (const auto& [name, times] : samples)
  {
    medians[name] = median({times.begin() + (times.size() > 1 ? 1 : 0), times.end()});
  }
  return medians;
}

inline void print_machine()
{
  cudaDeviceProp device{};
  require(cudaGetDeviceProperties(&device, 0));
  std::cout << R"({"gpu": ")" << device.name << R"(", "cuda": )" << CUDART_VERSION << R"(, "base": )" << CCCL_VERSION
            << "}\n";
}

inline void print_row(const std::string& work, const std::string& sizes, unsigned threads, const figures& values)
{
  std::cout << R"({"work": ")" << work << R"(", "sizes": ")" << sizes << R"(", "threads": )" << threads
            << R"(, "figures": {)";
  const char* separator = "";
  for (const auto& [name, value] : values)
  {
    std::cout << separator << '"' << name << "\": " << value;
    separator = ", ";
  }
  std::cout << "}}\n" << std::flush;
}

// Gives the program's exit status.
template <class Run>
int run_on_gpu(Run run) noexcept
try
{
  if (const cudaError_t status = cudaFree(nullptr); status != cudaSuccess)
  {
    std::cerr << "No usable GPU (" << cudaGetErrorName(status) << "), so the benchmark was built but not run.\n";
    return 77;
  }
  print_machine();
  run();
  return 0;
}
catch (const std::exception& error)
{
  std::cerr << "benchmark: " << error.what() << '\n';
  return 1;
}

} // namespace bench
