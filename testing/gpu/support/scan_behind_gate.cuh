// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The shortest check that a policy is stream-ordered.

#pragma once

#include "gate.h"
#include "keys.h"

#include <thrust/execution_policy.h>
#include <thrust/scan.h>

namespace test
{

// Whether a warm scan returns while the policy's stream is shut, and is right.
template <class Policy>
bool scans_while_shut(Policy policy)
{
  const keys data{100000};
  thrust::inclusive_scan(policy, data.begin(), data.end(), data.begin());
  gate held{thrust::cuda_cub::stream(policy)};
  thrust::inclusive_scan(policy, data.begin(), data.end(), data.begin());
  const bool returned_in_time = held.is_shut();
  held.open();
  return returned_in_time && data.are_scanned(2);
}

} // namespace test
