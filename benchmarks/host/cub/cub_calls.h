// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// CUB's algorithms, in one call and in two.

#pragma once

#include "harness/loops.h"
#include "host/workload.h"

namespace bench
{

// The same names in the same order.
named_calls our_cub_calls(const workload& data); // One call.
named_calls preallocated_cub_calls(const workload& data); // Two phases, on our tree.
named_calls stock_cub_calls(const workload& data); // Two phases, with cudaMallocAsync and cudaFreeAsync.

// The least that a reduction can take: the size query, the run with its output in pinned memory, and a wait.
void reduce_to_pinned(const workload& data, lane& on);

} // namespace bench
