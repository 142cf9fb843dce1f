// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The rows that time allocation alone, among very many blocks and after very many streams.

#pragma once

namespace bench
{

void measure_many_blocks();
void measure_passing_streams();

} // namespace bench
