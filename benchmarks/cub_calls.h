// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// CUB's algorithms, in one call and in two.

#pragma once

#include "row.h"
#include "workload.h"

#include <utility>

namespace bench
{

// Each algorithm's name, and its contenders.
std::vector<std::pair<std::string, std::vector<contender>>> cub_calls(const workload& data);

// The least that a reduction can take: the size query, the run with its output in pinned memory, and a wait.
void reduce_to_pinned(const workload& data, lane& on);

} // namespace bench
