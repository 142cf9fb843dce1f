// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Thrust calls under par_nosync, compiled once for the tests that only need some work with temporary storage.

#pragma once

#include "gpu/support/keys.h"

#include <cuda/stream_pool>

namespace test
{

void scan(cudaStream_t stream, const keys& data);
void sort(cudaStream_t stream, const keys& data);
void sort_by_key(cudaStream_t stream, const keys& data, const keys& values);

// A scan of one and a sort of the other.
void scan_and_sort(cudaStream_t stream, cuda::mr::workspace& attached, const keys& scanned, const keys& sorted);

// For more keys than the host should copy. Only the last waits.
void scramble(cudaStream_t stream, unsigned* first, std::size_t count);
void sort(cudaStream_t stream, unsigned* first, std::size_t count);
bool is_sorted_scramble(cudaStream_t stream, const unsigned* first, std::size_t count);

// With the bare policy.
void scan_on_default_stream(const keys& data);
void sort_on_default_stream(const keys& data);

// With `par`, which waits.
void scan_with_par(cudaStream_t stream, const keys& data);

// Whether a reduction gives the sum of the keys, which it reads back by waiting for the device.
bool sums_right(cudaStream_t stream, const keys& data);

// A reduction whose kernel traps.
void faulting_reduce(cudaStream_t stream);

} // namespace test
