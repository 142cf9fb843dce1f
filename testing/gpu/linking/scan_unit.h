// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Scans with par_nosync: with `attached` if there is one, and bare if the stream is null.

#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

// Offers both pairs, so that stock and our units use it differently.
struct either_way_allocator
{
  using value_type = char;

  char* allocate(std::size_t /*count*/)
  {
    ++synchronous_calls;
    return block;
  }

  void deallocate(char* /*address*/, std::size_t /*count*/)
  {
    ++synchronous_calls;
  }

  char* allocate_async(std::size_t /*count*/, cudaStream_t /*stream*/)
  {
    ++stream_ordered_calls;
    return block;
  }

  void deallocate_async(char* /*address*/, std::size_t /*count*/, cudaStream_t /*stream*/)
  {
    ++stream_ordered_calls;
  }

  char* block;
  int synchronous_calls    = 0;
  int stream_ordered_calls = 0;
};

struct scan_job
{
  cudaStream_t stream;
  unsigned* first;
  unsigned* last;
  either_way_allocator* attached = nullptr;
  bool then_trim                 = false;
};

using scan_function = void(const scan_job& job);

#pragma GCC visibility push(default)
scan_function scan_with_stock;
scan_function scan_with_ours;
scan_function scan_with_per_thread_stream;
scan_function scan_in_first_library;
scan_function scan_in_second_library;
extern "C" scan_function scan_in_plugin;
extern "C" scan_function scan_in_unloadable_plugin;
#pragma GCC visibility pop
