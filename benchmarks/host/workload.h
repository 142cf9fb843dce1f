// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The arrays that the value-returning calls and CUB's algorithms need beside a lane's.

#pragma once

#include "harness/lane.h"

namespace bench
{

class workload
{
public:
  static constexpr int segment_size = 256;

  explicit workload(std::size_t count);

  using array = std::unique_ptr<unsigned, decltype(&cudaFree)>;

  array sorted; // With runs of equal keys, as has `sorted2`. No key is `absent`.
  array sorted2;
  array out; // Twice the size.
  array out2;
  array offsets; // Of segments.
  std::unique_ptr<unsigned, decltype(&cudaFreeHost)> pinned{nullptr, &cudaFreeHost};

  static constexpr unsigned absent = ~0U;
};

} // namespace bench
