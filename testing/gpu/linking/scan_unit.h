// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Scans with par_nosync: bare if the stream is null.

#pragma once

#include <cuda_runtime_api.h>

using scan_function = void(cudaStream_t stream, unsigned* first, unsigned* last);

#pragma GCC visibility push(default)
scan_function scan_with_stock;
scan_function scan_with_ours;
scan_function scan_with_per_thread_stream;
scan_function scan_in_first_library;
scan_function scan_in_second_library;
#pragma GCC visibility pop
