// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The jobs as one contender has built them.

#pragma once

#include "harness/lane.h"

#include <array>

namespace bench
{

inline constexpr std::array job_names{"group-by", "renumber ids", "bin particles", "filter and sum"};

struct job_set
{
  // Each reads the lane's keys and values, and gives a figure on which all contenders must agree.
  std::array<unsigned long long (*)(const lane&), job_names.size()> jobs;
  void (*release_idle_memory)();
};

// Unmangled, since CMakeLists.txt makes the next four by renaming the first.
extern "C" const job_set unchanged_jobs;
extern "C" const job_set stock_jobs;
extern "C" const job_set jobs_with_nosync;
extern "C" const job_set jobs_with_all;
extern "C" const job_set baseline_jobs;

extern const job_set jobs_on_rmm;
extern const job_set jobs_on_rmm_without_waits;

} // namespace bench
