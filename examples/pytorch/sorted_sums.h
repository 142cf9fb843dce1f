// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Keeps PyTorch's headers from nvcc, which is slow to read them.

#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

void sorted_sums(cudaStream_t stream, const float* weights, std::int64_t count, float* sums, std::int32_t* order);
