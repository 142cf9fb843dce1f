// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The calls whose costs are timed. Each source is built more than once, and each build gets a name of its own.

#pragma once

#include "harness/lane.h"

namespace bench
{

using costly_call = void(lane&);

extern "C" {

// Allocates and frees the memory of a `device_vector` of the lane's size.
costly_call vector_memory, stock_vector_memory, our_vector_memory;

// Sorts the lane's keys into its values, by a comparator.
costly_call merge_sort, native_merge_sort, merge_sort_from_ptx;
}

} // namespace bench
