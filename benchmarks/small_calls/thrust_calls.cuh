// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The small calls, under any policy.

#pragma once

#include "call_set.h"

#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

namespace bench
{

struct is_positive
{
  template <class T>
  __host__ __device__ bool operator()(T value) const
  {
    return value > 0;
  }
};

template <class T, class Policy>
void call_thrust(Policy policy, small_call which, const operands& with)
{
  T* const in        = static_cast<T*>(with.random);
  T* const end       = in + with.count;
  T* const out       = static_cast<T*>(with.out);
  T* const other_out = static_cast<T*>(with.other_out);
  auto* const keys   = static_cast<unsigned*>(with.other_out);
  switch (which)
  {
      // clang-format off
    case inclusive_scan: thrust::inclusive_scan(policy, in, end, out); break;
    case exclusive_scan: thrust::exclusive_scan(policy, in, end, out); break;
    case scan_by_key: thrust::inclusive_scan_by_key(policy, with.runs, with.runs + with.count, in, out); break;
    case reduce: static_cast<void>(thrust::reduce(policy, in, end)); break;
    case count_if: static_cast<void>(thrust::count_if(policy, in, end, is_positive{})); break;
    case min_element: static_cast<void>(thrust::min_element(policy, in, end)); break;
    case copy_if: thrust::copy_if(policy, in, end, out, is_positive{}); break;
    case unique_copy: thrust::unique_copy(policy, in, end, out); break;
    case partition_copy: thrust::partition_copy(policy, in, end, out, other_out, is_positive{}); break;
    case reduce_by_key: thrust::reduce_by_key(policy, with.runs, with.runs + with.count, in, keys, out); break;
    case sort: thrust::sort(policy, in, end); break;
    default: thrust::sort_by_key(policy, in, end, keys); break;
      // clang-format on
  }
}

} // namespace bench
