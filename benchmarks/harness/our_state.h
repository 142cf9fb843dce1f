// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a report says of cccl-async itself, for units that do not include it.

#pragma once

#include <cstddef>

namespace bench
{

struct our_state
{
  int base_version;
  bool uses_driver_pool;
  std::size_t driver_allocations;
};

our_state read_our_state();

// The line of JSON that opens a run.
void print_machine(const our_state& ours);

} // namespace bench
