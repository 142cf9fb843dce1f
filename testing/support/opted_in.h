// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A user's policy that asks for the pool.

#pragma once

#include <thrust/system/cuda/execution_policy.h>

namespace test
{

struct opted_in : thrust::cuda_cub::execute_on_stream_nosync_base<opted_in>
{
  using temporary_storage = thrust::cuda::use_stream_pool;
};

} // namespace test
