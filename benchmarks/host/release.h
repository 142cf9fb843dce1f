// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The timed code that uses cccl-async, as built on one release of it.

#pragma once

#include "harness/row.h"
#include "host/cub/cub_calls.h"
#include "host/stream_vector/steps.h"
#include "host/thrust/calls.h"
#include "host/thrust/value_calls.h"

namespace bench
{

struct release
{
  decltype(&call_our_nosync) nosync;
  decltype(&call_with_our_pool_attached) attached;
  decltype(&our_value_calls) value_calls;
  decltype(&our_cub_calls) cub_calls;
  decltype(&our_device_vector_step) device_vector;
  decltype(&preallocated_vector_step) preallocated_vector;
  decltype(&zeroed_stream_vector_step) zeroed_stream_vector;
  decltype(&stream_vector_step) stream_vector;
  decltype(&our_particle_step) particles;
  decltype(&make_our_pool) make_pool;
  decltype(&make_new_pool) new_pool;
  decltype(&make_our_workspace) make_workspace;
};

// Unmangled, since CMakeLists.txt makes the second by renaming the first. It exists only if BENCH_HAS_BASELINE does.
extern "C" const release our_release;
extern "C" const release baseline_release;

// The contenders that `make` gives for our release, and the same for the baseline. The report pairs them by name.
std::vector<contender> on_each_release(const std::function<std::vector<contender>(const release&)>& make);

} // namespace bench
