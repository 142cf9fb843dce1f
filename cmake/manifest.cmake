# Every change to a file of the base. All other headers of ours are added as new files.
#
#   hook(FILE INCLUDE header)                 appends `#include <header>`
#   insert(FILE BEFORE anchor LINE text)      puts a line above the one line that holds the anchor
#   insert(FILE AT anchor LINE text)          breaks that line at the anchor, and puts ours between the halves
#   replacement(FILE)                         takes our file of the same name instead
#
# FROM and THROUGH limit a change to some of the supported versions.

cccl_async_supported(FROM 3.0 THROUGH 3.6)

# Each library says which tree it came from, so that mixing trees is a compile error.
cccl_async_hook(cuda/std/detail/__config INCLUDE cuda/__cccl_async/tree_check.h)
cccl_async_hook(cub/version.cuh INCLUDE cub/detail/cccl_async_tree.cuh)
cccl_async_hook(thrust/version.h INCLUDE thrust/detail/cccl_async_tree.h)

if(CCCL_ASYNC_BASE_VERSION VERSION_LESS 3.2)
  set(policies thrust/system/cuda/detail/par.h)
  set(allocate thrust/detail/allocator/temporary_allocator.inl)
else()
  set(policies thrust/system/cuda/detail/execution_policy.h)
  set(allocate thrust/detail/allocator/temporary_allocator.h)
endif()

# The no-sync policies get symbols of their own.
cccl_async_insert(${policies} BEFORE THRUST_NAMESPACE_BEGIN LINE "#include <thrust/system/cuda/detail/nosync_abi.h>")
cccl_async_insert(${policies} AT "execute_on_stream_nosync_base :" LINE CCCL_ASYNC_DETAIL_ABI_TAG)

# The base's overloads match the policies exactly, so appended ones could not outrank them.
cccl_async_replacement(thrust/system/cuda/detail/temporary_buffer.h)

# Attached allocators and resources are used in stream order, and may be attached by pointer.
cccl_async_hook(${policies} INCLUDE thrust/system/cuda/detail/attachments.h)

# Null from any allocator is refused before a launch.
cccl_async_insert(${allocate} BEFORE THRUST_NAMESPACE_BEGIN LINE "#include <thrust/detail/allocator/refuse_null_buffer.h>")
cccl_async_insert(${allocate} BEFORE "< cnt" LINE "  detail::refuse_null_buffer<T>(result, cnt);")

# Thrust's internal traits get the stream-ordered pair, in the releases that have them.
cccl_async_insert(thrust/detail/allocator/allocator_traits.h THROUGH 3.2
  BEFORE THRUST_NAMESPACE_BEGIN LINE "#include <thrust/detail/stream_order/traits_members.h>")
cccl_async_insert(thrust/detail/allocator/allocator_traits.h THROUGH 3.2
  BEFORE "using other" LINE "  CCCL_ASYNC_DETAIL_STREAM_ORDERED_TRAITS()")
