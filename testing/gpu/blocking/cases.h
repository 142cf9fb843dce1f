// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// One call of each Thrust algorithm, under each kind of policy.

#pragma once

#include "arrays.h"
#include "support/allocators.h"

#include <string>

namespace test
{

enum class policy_kind : unsigned char
{
  par, // The reference for results.
  bare,
  on_stream,
  attached_allocator,
  attached_resource,
  opted_in,
  planned // The case gives the size of workspace that it needs, and not its answer.
};

struct call_setting
{
  policy_kind kind;
  cudaStream_t stream;
  backend* memory;
  const arrays* data;
};

struct algorithm_case
{
  std::string name; // As in the docs' table. What follows a colon only tells cases apart.
  long long (*call)(const call_setting&); // Returns the algorithm's answer, if it needs one from the device.
};

// Compiled for every kind of policy.
std::vector<algorithm_case> cases_without_result();

// Compiled for `par`, a stream, the attached allocator and a plan only.
std::vector<algorithm_case> cases_with_result();

} // namespace test
