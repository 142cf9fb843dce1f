// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The fixture of tests that run with the scope at `all`, and a job for them that is written as for stock.

#pragma once

#include "gpu/support/gpu_test.h"
#include "support/whole_scope.h"

#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

namespace test
{

using ints = thrust::device_vector<int>;

class ScopeTest : public GpuTest
{
  whole_scope all_;
};

// Makes, copies, sorts, sums, reads and destroys vectors. True if the answers are right.
template <class... Policy>
bool does_a_job(int count, const Policy&... policy)
{
  ints falling(count);
  thrust::sequence(policy..., falling.begin(), falling.end(), count, -1);
  ints rising = falling;
  thrust::sort(policy..., rising.begin(), rising.end());
  return thrust::reduce(policy..., rising.begin(), rising.end(), 0LL) == count * (count + 1LL) / 2 && rising[0] == 1
         && falling[0] == count;
}

} // namespace test
