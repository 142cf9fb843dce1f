// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Algorithms whose results and sizes stay on the device, so that no call waits and a graph can hold a whole pipeline.

#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cuda/detail/deferred/device_value.h>
#include <thrust/system/cuda/detail/deferred/elementwise.h>
#include <thrust/system/cuda/detail/deferred/range.h>
#include <thrust/system/cuda/detail/deferred/reductions.h>
#include <thrust/system/cuda/detail/deferred/scans.h>
#include <thrust/system/cuda/detail/deferred/searches.h>
#include <thrust/system/cuda/detail/deferred/selections.h>
#include <thrust/system/cuda/detail/deferred/sort.h>

// Conditional nodes came with CUDA 12.4.
#if CUDART_VERSION >= 12040
#  include <thrust/system/cuda/detail/deferred/loop.h>
#endif

THRUST_NAMESPACE_BEGIN
namespace cuda
{
namespace deferred = cuda_cub::deferred; // NOLINT(misc-unused-alias-decls)
using cuda_cub::deferred_range;
using cuda_cub::device_value;
} // namespace cuda
THRUST_NAMESPACE_END
