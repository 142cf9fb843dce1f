// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Refuses a Thrust or CUB from another tree than this libcu++.
//
// No include guard: the other library may come first or last, so the check is repeated with each libcu++ header.

#ifndef CCCL_ASYNC_VERSION
#  include <cuda/__cccl_async/version.h>
#endif

#ifndef CCCL_ASYNC_DETAIL_MIXED_TREES
#  if defined(THRUST_VERSION) && !defined(CCCL_ASYNC_DETAIL_THRUST)
#    define CCCL_ASYNC_DETAIL_MIXED_TREES
#    error "Mixed CCCL trees: libcu++ is cccl-async's, but Thrust is not. Put cccl-async's include directory first."
#  elif defined(CUB_VERSION) && !defined(CCCL_ASYNC_DETAIL_CUB)
#    define CCCL_ASYNC_DETAIL_MIXED_TREES
#    error "Mixed CCCL trees: libcu++ is cccl-async's, but CUB is not. Put cccl-async's include directory first."
#  endif
#endif
