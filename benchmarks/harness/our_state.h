// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a report says of cccl-async itself, for units that do not include it.

#pragma once

#include <cstddef>
#include <functional>

namespace bench
{

struct our_state
{
  int base_version;
  bool uses_driver_pool;
  std::size_t driver_allocations;
};

our_state read_our_state();

// A benchmark's `main`: prints the machine and runs the body. Gives the exit status, which is 77 without a GPU.
int run_program(const char* name, const std::function<void()>& body);

} // namespace bench
