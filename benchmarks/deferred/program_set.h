// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The programs and calls that each contender has built, and their data.

#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>

namespace bench
{

struct visit
{
  int vertex;
  int distance;
};

// A search from vertex 0.
struct search_data
{
  cudaStream_t stream;
  int vertices;
  int edges;
  const int* offsets;
  const int* targets;
  int* distances;
  visit* frontier;
  visit* next;
  visit* candidates; // With room for every edge.
  int* ends; // One for each vertex.
  void* preallocated;
  std::size_t preallocated_bytes;
};

enum algorithm : unsigned char
{
  reduce,
  count_if,
  min_element,
  find_if,
  copy_if,
  wide_copy_if,
  unique_copy,
  partition_copy,
  reduce_by_key,
  inclusive_scan,
  wide_scan,
  scan_by_key,
  sort,
  wide_sort,
  sort_by_key,
  comparator_sort,
  comparator_sort_by_key,
  for_each,
  transform,
  copy,
  fill,
  gather,
  scatter,
  lower_bound,
  expand,
  algorithm_count
};

// Every array has room for `bound` elements, of 8 bytes in `random` and `out`.
struct call_data
{
  cudaStream_t stream;
  int count;
  int bound;
  unsigned* random;
  const unsigned* runs; // Sorted, in runs of 8 on average.
  const unsigned* places; // A random permutation.
  unsigned* out;
  unsigned* other_out;
  void* preallocated;
  std::size_t preallocated_bytes;
};

// Each function prepares a call, which does not wait at its end unless it has a value to return.
struct program_set
{
  std::function<void()> (*search)(const search_data&);
  std::function<unsigned()> (*pipeline)(const call_data&); // Filters, sorts, removes duplicates and sums.
  std::function<void()> (*call)(algorithm, const call_data&);
};

struct thrust_program_sets
{
  program_set waiting;
  program_set nosync;
  program_set preallocated;
};

struct deferred_program_sets
{
  program_set deferred;
  std::function<void()> (*search_by_hand)(const search_data&);
  std::function<unsigned()> (*pipeline_as_graph)(const call_data&);
  void (*release_idle_memory)();
};

// Unmangled, since CMakeLists.txt makes the second and the third by renaming the first.
extern "C" const thrust_program_sets thrust_programs;
extern "C" const thrust_program_sets stock_programs;
extern "C" const thrust_program_sets baseline_programs;
extern "C" const deferred_program_sets deferred_programs;

} // namespace bench
