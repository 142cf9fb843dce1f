// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The small calls as one contender has built them.

#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>

namespace bench
{

enum small_call : unsigned char
{
  inclusive_scan,
  exclusive_scan,
  scan_by_key,
  reduce,
  count_if,
  min_element,
  copy_if,
  unique_copy,
  partition_copy,
  reduce_by_key,
  sort,
  sort_by_key,
  small_call_count
};

// Every array has room for `count` elements of 8 bytes.
struct operands
{
  cudaStream_t stream;
  int count;
  void* random; // Of the call's type. Only the sorts change it.
  unsigned* runs; // Keys, in runs of 8 on average.
  void* out;
  void* other_out;
  void* preallocated;
  std::size_t preallocated_bytes;
  void* pinned_result;
};

using small_call_function = void(small_call, const operands&);

// For 32-bit integers, floats, 64-bit integers and doubles.
using for_each_type = std::array<small_call_function*, 4>;

struct our_call_set
{
  for_each_type thrust;
  void (*release_idle_memory)();
};

struct stock_call_set
{
  for_each_type thrust; // On preallocated storage.
  for_each_type cub; // The same work, with any result in pinned memory and no wait, so that a graph can hold it.
  void (*empty_kernel)(cudaStream_t);
};

// Unmangled, since CMakeLists.txt makes the last three by renaming the first two.
extern "C" const our_call_set our_small_calls;
extern "C" const stock_call_set stock_small_calls;
extern "C" const our_call_set current_small_calls;
extern "C" const our_call_set baseline_small_calls;
extern "C" const stock_call_set preallocated_small_calls;

} // namespace bench
