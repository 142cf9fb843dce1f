// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One call for each of our kernels, as a unit with them and a unit with CCCL_ASYNC_STOCK_KERNELS have built it.

#pragma once

#include <cuda_runtime_api.h>

namespace test
{

struct each_kernel
{
  using call = void(cudaStream_t, unsigned* first, unsigned* last);

  call* scan;
  call* sort;
  unsigned (*sum)(cudaStream_t, unsigned* first, unsigned* last);
  unsigned* (*put_odd_first)(cudaStream_t, unsigned* first, unsigned* last); // Stable.
};

// Not const, since Clang would copy them to the device.
extern each_kernel our_kernels;
extern each_kernel stock_kernels;

} // namespace test
