// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The figure that stands for a set of samples.

#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace bench
{

inline double median(std::vector<double> samples)
{
  const auto middle = samples.begin() + static_cast<std::ptrdiff_t>(samples.size() / 2);
  std::nth_element(samples.begin(), middle, samples.end());
  return *middle;
}

} // namespace bench
