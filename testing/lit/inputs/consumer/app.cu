// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The main example, which here builds only if all three libraries come from cccl-async's tree.

#include "../../../../examples/time_step.cu" // NOLINT(bugprone-suspicious-include)

#ifndef CCCL_ASYNC_VERSION
#  error "The toolkit's own headers won."
#endif
