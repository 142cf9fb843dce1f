// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The body of each timed call, the same for every policy.

#pragma once

#include "calls.h"
#include "host/is_odd.cuh"

#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <utility>

namespace bench
{

template <class Policy>
void call(const Policy& policy, algorithm what, lane& on)
{
  unsigned* const last = on.keys + on.size;
  switch (what)
  {
    case algorithm::scan:
      thrust::inclusive_scan(policy, on.keys, last, on.keys);
      break;
    case algorithm::sort_by_key:
      thrust::sort_by_key(policy, on.keys, last, on.values);
      std::swap(on.keys, on.values); // The values are in random order, so no call sorts sorted keys.
      break;
    case algorithm::reduce:
      static_cast<void>(thrust::reduce(policy, on.keys, last));
      break;
    case algorithm::copy_if:
      thrust::copy_if(policy, on.keys, last, on.values, is_odd{});
      break;
  }
}

} // namespace bench
