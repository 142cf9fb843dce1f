// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Runs the series' tests under GoogleTest, so that they are kept working without a CCCL checkout.

#pragma once

#include "gpu/support/gpu_test.h"

using Upstream = test::GpuTest;

#define ASSERT_EQUAL(actual, expected) ASSERT_EQ(actual, expected)
#define ASSERT_THROWS(statement, exception) ASSERT_THROW(statement, exception)
#define DECLARE_UNITTEST(function)                                                                                     \
  TEST_F(Upstream, function)                                                                                           \
  {                                                                                                                    \
    function();                                                                                                        \
  }
