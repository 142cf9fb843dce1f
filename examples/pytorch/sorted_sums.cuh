// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The heart of top-p sampling: weights from the greatest down, with their running sums and their original places.

#pragma once

#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/functional.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <cstdint>

template <class Policy>
void sorted_sums_under(const Policy& policy, const float* weights, std::int64_t count, float* sums, std::int32_t* order)
{
  thrust::copy_n(policy, weights, count, sums);
  thrust::sequence(policy, order, order + count);
  thrust::stable_sort_by_key(policy, sums, sums + count, order, cuda::std::greater<float>{});
  thrust::inclusive_scan(policy, sums, sums + count, sums);
}
