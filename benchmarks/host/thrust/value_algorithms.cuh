// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The body of each call that returns a value, the same for every policy.

#pragma once

#include "host/is_odd.cuh"
#include "value_calls.h"

#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/inner_product.h>
#include <thrust/logical.h>
#include <thrust/mismatch.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/set_operations.h>
#include <thrust/transform_reduce.h>
#include <thrust/unique.h>

namespace bench
{

struct is_present
{
  __host__ __device__ bool operator()(unsigned key) const
  {
    return key != workload::absent;
  }
};

#define BENCH_CALL(name, ...)                                                                                          \
  {name, [=](lane& on) {                                                                                               \
     const auto policy = policy_for(on);                                                                               \
     const auto n      = static_cast<std::ptrdiff_t>(on.size);                                                         \
     static_cast<void>(__VA_ARGS__);                                                                                   \
   }}

// Those that work in place get input that they leave much as it is. The searches read all of theirs, but for one.
template <class PolicyFor>
named_calls value_calls(const workload& data, PolicyFor policy_for)
{
  unsigned* const sorted  = data.sorted.get();
  unsigned* const sorted2 = data.sorted2.get();
  unsigned* const out     = data.out.get();
  unsigned* const out2    = data.out2.get();
  return {
    BENCH_CALL("reduce", thrust::reduce(policy, on.keys, on.keys + n)),
    BENCH_CALL("copy_if", thrust::copy_if(policy, on.keys, on.keys + n, out, is_odd{})),
    BENCH_CALL("transform_reduce",
               thrust::transform_reduce(policy, on.keys, on.keys + n, is_odd{}, 0U, cuda::std::plus<unsigned>{})),
    BENCH_CALL("inner_product", thrust::inner_product(policy, on.keys, on.keys + n, on.values, 0U)),
    BENCH_CALL("count_if", thrust::count_if(policy, on.keys, on.keys + n, is_odd{})),
    BENCH_CALL("min_element", thrust::min_element(policy, on.keys, on.keys + n)),
    BENCH_CALL("minmax_element", thrust::minmax_element(policy, on.keys, on.keys + n)),
    BENCH_CALL("find", thrust::find(policy, sorted, sorted + n, unsigned{workload::absent})),
    BENCH_CALL("find, early match", thrust::find(policy, sorted, sorted + n, 0U)),
    BENCH_CALL("all_of", thrust::all_of(policy, sorted, sorted + n, is_present{})),
    BENCH_CALL("mismatch", thrust::mismatch(policy, sorted, sorted + n, sorted)),
    BENCH_CALL("remove_if", thrust::remove_if(policy, sorted, sorted + n, cuda::std::not_fn(is_present{}))),
    BENCH_CALL("partition", thrust::partition(policy, on.values, on.values + n, is_odd{})),
    BENCH_CALL("unique_copy", thrust::unique_copy(policy, sorted, sorted + n, out)),
    BENCH_CALL("unique_by_key_copy", thrust::unique_by_key_copy(policy, sorted, sorted + n, on.keys, out, out2)),
    BENCH_CALL("reduce_by_key", thrust::reduce_by_key(policy, sorted, sorted + n, on.keys, out, out2)),
    BENCH_CALL("set_union", thrust::set_union(policy, sorted, sorted + n, sorted2, sorted2 + n, out)),
  };
}

#undef BENCH_CALL

} // namespace bench
