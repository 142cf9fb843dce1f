// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Random keys on the device, with the host's copy to check results against.

#pragma once

#include "check.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

namespace test
{

class keys
{
public:
  explicit keys(std::size_t count, unsigned seed = 1)
      : original_(count)
  {
    std::generate(original_.begin(), original_.end(), std::mt19937{seed});
    void* address = nullptr;
    check(cudaMalloc(&address, bytes()));
    device_ = static_cast<unsigned*>(address);
    restore();
  }

  ~keys()
  {
    cudaFree(device_);
  }

  keys(const keys&)            = delete;
  keys& operator=(const keys&) = delete;

  [[nodiscard]] unsigned* begin() const
  {
    return device_;
  }

  [[nodiscard]] unsigned* end() const
  {
    return device_ + original_.size();
  }

  // Waits for the device.
  void restore() const
  {
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(device_, original_.data(), bytes(), cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());
  }

  // Waits for the device.
  [[nodiscard]] std::vector<unsigned> now() const
  {
    std::vector<unsigned> copy(original_.size());
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(copy.data(), device_, bytes(), cudaMemcpyDeviceToHost));
    return copy;
  }

  [[nodiscard]] bool are_sorted() const
  {
    std::vector<unsigned> expected = original_;
    std::sort(expected.begin(), expected.end());
    return now() == expected;
  }

  [[nodiscard]] bool are_scanned(int times = 1) const
  {
    std::vector<unsigned> expected = original_;
    for (int scan = 0; scan < times; ++scan)
    {
      std::partial_sum(expected.begin(), expected.end(), expected.begin());
    }
    return now() == expected;
  }

private:
  [[nodiscard]] std::size_t bytes() const
  {
    return original_.size() * sizeof(unsigned);
  }

  std::vector<unsigned> original_;
  unsigned* device_ = nullptr;
};

} // namespace test
