// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The predicate of the calls that select.

#pragma once

namespace bench
{

struct is_odd
{
  __host__ __device__ bool operator()(unsigned key) const
  {
    return key % 2 != 0;
  }
};

} // namespace bench
