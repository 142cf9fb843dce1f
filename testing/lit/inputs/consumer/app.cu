// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The main example, which here builds only if all three libraries come from cccl-async's tree.

#include "../../../../examples/time_step.cu" // NOLINT(bugprone-suspicious-include)

#if !defined(CCCL_ASYNC_VERSION) || !defined(CCCL_ASYNC_DETAIL_THRUST)
#  error "The toolkit's own headers won."
#endif
