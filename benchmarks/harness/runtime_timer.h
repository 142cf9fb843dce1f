// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Counts and times the calls that this program makes to the CUDA runtime. For one thread.

#pragma once

#include <chrono>
#include <map>
#include <string>

namespace bench
{

struct time_spent
{
  std::size_t calls = 0;
  std::chrono::steady_clock::duration time{};
};

// By kind of call.
using runtime_times = std::map<std::string, time_spent>;

void start_timing_the_runtime();

// The clock's own time is taken off.
runtime_times stop_timing_the_runtime();

} // namespace bench
