// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Gives the no-sync policies symbols of their own.
//
// Otherwise, in a program that also has translation units built on stock CCCL, the linker could pair stock's free
// with our allocation. Every template that takes one of these policies inherits the tag.

#pragma once

#include <thrust/detail/config.h>

#include <cuda/__cccl_async/config.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub
{

// The manifest tags their base class at its definition, since nvcc drops a tag from a template's declaration.
struct CCCL_ASYNC_DETAIL_POLICY_TAG execute_on_stream_nosync;
struct CCCL_ASYNC_DETAIL_POLICY_TAG par_nosync_t;

} // namespace cuda_cub
THRUST_NAMESPACE_END
