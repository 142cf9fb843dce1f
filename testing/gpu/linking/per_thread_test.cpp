// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A program whose Thrust calls are all built with --default-stream per-thread.

#include "gpu/support/gpu_test.h"
#include "gpu/support/keys.h"
#include "scan_unit.h"

namespace test
{
namespace
{

using PerThread = GpuWithPoolsTest;

TEST_F(PerThread, BarePolicyCanBeCaptured)
{
  const keys data{100000};
  const graph captured{cudaStreamPerThread, [&] { scan_with_per_thread_stream({nullptr, data.begin(), data.end()}); }};
  captured.launch(stream);
  captured.launch(stream);
  EXPECT_TRUE(data.are_scanned(2));
}

} // namespace
} // namespace test
