// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The loops that a row times. Each returns microseconds per call.

#pragma once

#include "lane.h"

#include <deque>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace bench
{

using call_type   = std::function<void(lane&)>;
using named_calls = std::vector<std::pair<std::string, call_type>>;
using loop_type   = double(const call_type& call, std::deque<lane>& lanes);

// Makes one call on each lane and then waits for them, as a time-step loop does.
loop_type step_loop;

// The same once, after an untimed turn. For very many lanes.
loop_type turn_loop;

// Without the untimed turn, for a contender that has its row to itself.
loop_type lone_turn_loop;

// Makes 8 calls that each wait for their result.
loop_type result_loop;

// Queues 64 calls, and waits once.
loop_type queue_loop;

// A thread for each lane queues 256 calls, and waits once. The time is shared among the calls of all.
loop_type thread_loop;

// Makes 1,000 calls that queue no kernel, and does not time the wait.
loop_type host_loop;

} // namespace bench
