// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The Thrust calls that are timed. Those on stock CCCL and those on ours are in separate translation units.

#pragma once

#include "host/stream_pool/storage.h"

namespace bench
{

enum class algorithm : unsigned char
{
  scan,
  sort_by_key,
  reduce,
  copy_if
};

void call_stock_par(algorithm what, lane& on);
void call_stock_nosync(algorithm what, lane& on);
void call_stock_nosync(algorithm what, lane& on, storage& attached);
void call_our_nosync(algorithm what, lane& on);
void call_with_our_pool_attached(algorithm what, lane& on);

} // namespace bench
