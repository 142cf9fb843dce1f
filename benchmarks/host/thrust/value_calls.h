// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The Thrust calls that return a value, on stock CCCL and on ours.

#pragma once

#include "harness/loops.h"
#include "host/stream_pool/storage.h"
#include "host/workload.h"

namespace bench
{

// The same names in the same order.
named_calls stock_value_calls(const workload& data);
named_calls stock_value_calls(const workload& data, storage& attached);
named_calls our_value_calls(const workload& data);

} // namespace bench
