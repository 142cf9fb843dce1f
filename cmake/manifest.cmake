# Every change to a file of the base. All other headers of ours are added as new files.
#
#   hook(FILE INCLUDE header)                 appends `#include <header>`
#   insert(FILE BEFORE anchor LINE text)      puts a line above the one line that holds the anchor, or BELOW it
#   insert(FILE AT anchor LINE text)          breaks that line at the anchor, or AFTER it, and puts ours between
#   replacement(FILE)                         takes our file of the same name instead
#   topic(NAME)                               says which commit of upstream/series.toml, if any, takes what follows
#
# FROM and THROUGH limit a change to some of the supported versions. With FOLLOWING or PRECEDING, it is that landmark
# which must match exactly once, and the anchor is the nearest one.

cccl_async_supported(FROM 3.0 THROUGH 3.6)

cccl_async_topic(traits)

# Each library says which tree it came from, so that mixing trees is a compile error.
cccl_async_hook(cuda/std/detail/__config INCLUDE cuda/__cccl_async/tree_check.h)
cccl_async_hook(cub/version.cuh INCLUDE cub/detail/cccl_async_tree.cuh)
cccl_async_hook(thrust/version.h INCLUDE thrust/detail/cccl_async_tree.h)

# Thrust's internal traits get the stream-ordered pair, in the releases that have them.
cccl_async_insert(thrust/detail/allocator/allocator_traits.h THROUGH 3.2
  BEFORE THRUST_NAMESPACE_BEGIN LINE "#include <thrust/detail/stream_order/traits_members.h>")
cccl_async_insert(thrust/detail/allocator/allocator_traits.h THROUGH 3.2
  BEFORE "using other" LINE "  CCCL_ASYNC_DETAIL_STREAM_ORDERED_TRAITS()")

cccl_async_topic(attached)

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

# Attached allocators and resources are used in stream order, and may be attached by pointer.
cccl_async_hook(${policies} INCLUDE thrust/system/cuda/detail/attachments.h)

# Null from any allocator is refused before a launch.
cccl_async_insert(${allocate} BEFORE THRUST_NAMESPACE_BEGIN LINE "#include <thrust/detail/allocator/refuse_null_buffer.h>")
cccl_async_insert(${allocate} BEFORE "< cnt" LINE "  detail::refuse_null_buffer<T>(result, cnt);")

cccl_async_topic(pool)

# The base's overloads match the policies exactly, so appended ones could not outrank them.
cccl_async_replacement(thrust/system/cuda/detail/temporary_buffer.h)

cccl_async_topic(results)

# Calls that return a value take it from pinned memory. At each site one line refuses a capture before the allocation,
# one moves the result's POINTER to a slot, and two hand the slot to the wait and to the read. INSTEAD is what a graph
# can hold. A site in a DISPATCH class is called by the function that allocates, and not for an empty range. The kernel
# of a POLLED site needs its result in device memory, and the base has no wait there but the read's.
macro(result_site name)
  cmake_parse_arguments(site "DISPATCH;POLLED" "POINTER;INSTEAD" "" ${ARGN})
  set(file thrust/system/cuda/detail/${name}.h ${site_UNPARSED_ARGUMENTS})
  set(landmark "* ${site_POINTER} ")
  set(refusal "cuda_cub::refuse_capture(policy, \"${site_INSTEAD}\")")
  set(slot "cuda_cub::result_slot slot{policy, stream, ${site_POINTER}")
  if(site_DISPATCH)
    cccl_async_insert(${file} FOLLOWING ${landmark} BEFORE "temporary_array<" LINE "  if (num_items != 0) ${refusal};")
  else()
    cccl_async_insert(${file} PRECEDING ${landmark} BEFORE "temporary_array<" LINE "  ${refusal};")
  endif()
  if(site_POLLED)
    cccl_async_insert(${file} BELOW ${landmark} LINE "  ${slot}, by_copy{}};")
    cccl_async_insert(${file} FOLLOWING ${landmark} BEFORE "get_value(" LINE "  cuda_cub::throw_on_error(slot.wait());")
  else()
    cccl_async_insert(${file} BELOW ${landmark} LINE "  ${slot}};")
    cccl_async_insert(${file} FOLLOWING ${landmark} AFTER "synchronize(" LINE "    slot,")
  endif()
  cccl_async_insert(${file} FOLLOWING ${landmark} AFTER "get_value(" LINE "    slot,")
endmacro()

foreach(name IN ITEMS copy_if extrema find partition reduce reduce_by_key set_operations transform_reduce unique unique_by_key)
  cccl_async_insert(thrust/system/cuda/detail/${name}.h FOLLOWING "#pragma once"
    BEFORE THRUST_NAMESPACE_BEGIN LINE "#  include <thrust/system/cuda/detail/result_slot.h>")
endforeach()

result_site(reduce           POINTER ret_ptr            INSTEAD DeviceReduce::Reduce)
result_site(transform_reduce POINTER ret_ptr            INSTEAD DeviceReduce::TransformReduce)
result_site(reduce_by_key    POINTER d_num_runs_out     INSTEAD DeviceReduce::ReduceByKey)
result_site(extrema          POINTER index_ptr          INSTEAD DeviceReduce::ArgMin FROM 3.4)
result_site(set_operations   POINTER d_output_count)
result_site(partition        POINTER d_num_selected_out INSTEAD DevicePartition::If DISPATCH)
result_site(copy_if          POINTER d_num_selected_out INSTEAD DeviceSelect::If DISPATCH THROUGH 3.4)
result_site(copy_if          POINTER d_num_selected_out INSTEAD DeviceSelect::If FROM 3.5)
result_site(unique_by_key    POINTER d_num_selected_out INSTEAD DeviceSelect::UniqueByKey DISPATCH THROUGH 3.4)
result_site(unique_by_key    POINTER d_num_selected_out INSTEAD DeviceSelect::UniqueByKey FROM 3.5)
result_site(unique           POINTER d_num_selected_out INSTEAD DeviceSelect::Unique THROUGH 3.0)
result_site(unique           POINTER d_num_selected_out INSTEAD DeviceSelect::Unique DISPATCH FROM 3.1 THROUGH 3.4)
result_site(unique           POINTER d_num_selected_out INSTEAD DeviceSelect::Unique FROM 3.5)
result_site(find             POINTER result_ptr         INSTEAD DeviceFind::FindIf FROM 3.3 POLLED)

# This allocates and queues a copy on the way to its site.
cccl_async_insert(thrust/system/cuda/detail/partition.h
  BEFORE "temporary_array<value_t" LINE "  cuda_cub::refuse_capture(policy, \"DevicePartition::If\");")

# minmax_element came to copy its results itself midway through 3.6, so the version does not tell.
set(extrema thrust/system/cuda/detail/extrema.h)
_cccl_async_load_seam(extrema_text ${extrema} "" "")
if(extrema_text MATCHES "const min_index ")
  cccl_async_insert(${extrema} PRECEDING "* const min_index "
    BEFORE "temporary_array<" LINE "  cuda_cub::refuse_capture(policy, \"DeviceReduce::ArgMinMax\");")
else()
  result_site(extrema POINTER d_result INSTEAD DeviceReduce::Reduce)
endif()

# Where find reduces one interval after another, it waits less often.
set(find thrust/system/cuda/detail/find.h THROUGH 3.2)
cccl_async_insert(${find} BELOW result_slot.h LINE "#  include <thrust/system/cuda/detail/search_pace.h>")
cccl_async_insert(${find} BEFORE "interval_begin = " LINE "  search_pace<Derived, Size> pace{num_items, interval_size};")
cccl_async_insert(${find} AFTER "interval_begin + " LINE "      pace.next() *")
cccl_async_insert(${find} AFTER "interval_begin += " LINE "       pace.current() *")

cccl_async_topic(fork_only)

# A sort that fits one block writes straight back to its input.
set(sort thrust/system/cuda/detail/sort.h)
cccl_async_insert(${sort} BEFORE THRUST_NAMESPACE_BEGIN LINE "#  include <thrust/system/cuda/detail/one_tile_sort.h>")
cccl_async_insert(${sort} BELOW "items_buffer.d_buffers[1] ="
  LINE "  cuda_cub::sort_one_tile_in_place<Derived>(temp_storage_bytes, keys_buffer, items_buffer);")
cccl_async_insert(${sort} BEFORE keys_buffer.selector LINE "  cuda_cub::skip_copy_to_self<Derived>(keys_buffer, items_buffer);")

# A scan asks the driver for an occupancy that only its log shows.
set(scan cub/device/dispatch/dispatch_scan.cuh THROUGH 3.5)
cccl_async_insert(${scan} BEFORE CUB_NAMESPACE_BEGIN LINE "#include <cub/detail/only_if_logging.cuh>")
cccl_async_insert(${scan} PRECEDING CUB_NAMESPACE_END AT launcher_factory.MaxSmOccupancy LINE CCCL_ASYNC_DETAIL_ONLY_IF_LOGGING)

# thrust::seq takes an arena or a heap.
cccl_async_hook(thrust/detail/seq.h INCLUDE thrust/system/detail/sequential/kernel_memory.h)

# CUB's overloads that take an environment use the pool, unless it names a resource.
cccl_async_hook(cub/detail/temporary_storage.cuh FROM 3.1 INCLUDE cub/detail/environment_storage.cuh)
