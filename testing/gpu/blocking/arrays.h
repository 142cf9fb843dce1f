// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The inputs and outputs of one algorithm call, in one allocation so that they are reset and compared together.

#pragma once

#include "gpu/support/check.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

namespace test
{

class arrays
{
  std::vector<int> initial_ = contents();
  std::unique_ptr<void, decltype(&cudaFree)> device_{allocate(initial_.size()), &cudaFree};

public:
  static constexpr int n = 30000; // Several tiles of every algorithm.

  int* const a       = static_cast<int*>(device_.get()); // Random, as is `b`.
  int* const b       = a + n;
  int* const sorted  = b + n; // With runs of equal keys, as has `sorted2`.
  int* const sorted2 = sorted + n;
  int* const map     = sorted2 + n; // A permutation.
  int* const out     = map + n; // Room for 2n, as has `out2`.
  int* const out2    = out + n + n;

  // Both wait for the device.
  void reset() const
  {
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(a, initial_.data(), initial_.size() * sizeof(int), cudaMemcpyDefault));
    check(cudaDeviceSynchronize());
  }

  [[nodiscard]] std::vector<int> read() const
  {
    std::vector<int> now(initial_.size());
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(now.data(), a, now.size() * sizeof(int), cudaMemcpyDefault));
    return now;
  }

private:
  static void* allocate(std::size_t count)
  {
    void* address = nullptr;
    check(cudaMalloc(&address, count * sizeof(int)));
    return address;
  }

  static std::vector<int> contents()
  {
    std::mt19937 random{std::random_device{}()};
    std::vector<int> all(std::size_t{9} * n);
    std::generate(all.begin(), all.end(), [&] { return static_cast<int>(random() % 10000); });
    const auto part = [&](std::ptrdiff_t index) { return all.begin() + index * n; };
    std::sort(part(2), part(3));
    std::sort(part(3), part(4));
    std::iota(part(4), part(5), 0);
    std::shuffle(part(4), part(5), random);
    return all;
  }
};

} // namespace test
