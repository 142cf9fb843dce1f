// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Built on each tree: UNIT_NAME names the copy.

#include "vector_unit.h"

#include <thrust/device_vector.h>
#include <thrust/reduce.h>

#include <memory>

namespace
{

using vector = thrust::device_vector<int>;

void* make(std::size_t size, int value)
{
  return new vector(size, value);
}

std::size_t sum_and_destroy(void* made)
{
  const std::unique_ptr<vector> owned{static_cast<vector*>(made)};
  return thrust::reduce(owned->begin(), owned->end(), std::size_t{0});
}

} // namespace

const vector_unit UNIT_NAME{make, sum_and_destroy};
