// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The release of cccl-async. CCCL_VERSION stays that of the base.

#pragma once

// major * 1000000 + minor * 1000 + patch, as in CCCL_VERSION.
#define CCCL_ASYNC_VERSION 1000
