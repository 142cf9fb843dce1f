// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Times the contenders of one row against each other, and prints the row as a line of JSON.

#pragma once

#include "loops.h"

#include <chrono>
#include <string>
#include <vector>

namespace bench
{

struct contender
{
  std::string name;
  call_type call;
  std::deque<lane>* own_lanes = nullptr; // Instead of the row's.
  bool tuned                  = false; // Takes its turns in a tuned_pool_scope.
};

struct row
{
  const char* loop_name;
  loop_type* loop;
  std::string call_name;
  std::vector<contender> contenders;
  std::chrono::milliseconds duration{700};
  std::size_t fewest_rounds = 9;
};

void measure(const row& subject, std::deque<lane>& lanes);

} // namespace bench
