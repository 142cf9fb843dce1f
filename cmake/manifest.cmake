# Every change to a file of the base. All other headers of ours are added as new files.
#
#   hook(FILE INCLUDE header)                 appends `#include <header>`
#   insert(FILE BEFORE anchor LINE text)      puts a line above the one line that holds the anchor
#   replacement(FILE)                         takes our file of the same name instead
#
# FROM and THROUGH limit a change to some of the supported versions.

cccl_async_supported(FROM 3.0 THROUGH 3.6)

# Each library says which tree it came from, so that mixing trees is a compile error.
cccl_async_hook(cuda/std/detail/__config INCLUDE cuda/__cccl_async/tree_check.h)
cccl_async_hook(cub/version.cuh INCLUDE cub/detail/cccl_async_tree.cuh)
cccl_async_hook(thrust/version.h INCLUDE thrust/detail/cccl_async_tree.h)

# The no-sync policies get symbols of their own, ahead of their definitions.
set(tag_policies BEFORE THRUST_NAMESPACE_BEGIN LINE "#include <thrust/system/cuda/detail/nosync_abi.h>")
cccl_async_insert(thrust/system/cuda/detail/par.h ${tag_policies} THROUGH 3.1)
cccl_async_insert(thrust/system/cuda/detail/execution_policy.h ${tag_policies} FROM 3.2)

# The base's overloads match the policies exactly, so appended ones could not outrank them.
cccl_async_replacement(thrust/system/cuda/detail/temporary_buffer.h)
