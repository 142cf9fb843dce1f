# Every change to a file of the base. All other headers of ours are added as new files.
#
#   seam(NAME NEEDED harm)       begins a seam. If a change of it finds no place, configuring stops and tells the harm.
#   seam(NAME SPEED loss)        begins one that is left out whole instead, with a warning that tells the loss
#   topic(NAME)                  says which commit of upstream/series.toml, if any, takes the seams that follow
#
#   hook(FILE header)            includes the header at the end
#   include(FILE header)         includes it before the file's namespace
#   insert(FILE IN function... place TEXT text)
#   keep_else(FILE condition)    reduces a conditional of the preprocessor to its #else branch
#   replacement(FILE)            takes our file of the same name instead
#   expect(FILE anchor)          changes nothing, but the seam counts on the anchor
#
# The place of statements is FIRST in the function, or ABOVE or BELOW the statement that holds an anchor. They are indented
# to suit, and lines that grow too long are broken. Other text goes BEFORE or AFTER an anchor, or stands FOR it.
#
# IN lists the names that the function has had, or a class with its keyword. WITH picks the overloads that hold a landmark,
# and TAKING those whose parameters have the given names. The place must be found once, or TIMES times, within them.
# Comments are not searched.
#
# Commits of CCCL's main carry the number of a release whose text they do not have yet, so only the text chooses a form:
#
#   code(VARIABLE FILE)          gives the file's code, or with IN a function's. Empty if there is no such file.
#   count(VARIABLE FILE anchor)  counts an anchor in the same
#   feature(NAME FILE anchor)    sets NAME, and CCCL_ASYNC_DETAIL_NAME for our headers, to whether the file holds it

cccl_async_supported(FROM 3.0 THROUGH 3.6)

set(backend thrust/system/cuda/detail)
set(unused "[[maybe_unused]] const auto")

# Gives the text of an `if` that returns `value`, which may be empty.
function(return_if out condition value)
  string(STRIP "return ${value}" statement)
  set(${out} "if (${condition})\n{\n  ${statement};\n}" PARENT_SCOPE)
endfunction()

# stream_ref has a header of its own, rather than <cuda/stream_ref>, which later releases deprecate.
cccl_async_feature(HAS_STREAM_DIRECTORY cuda/__stream/stream_ref.h stream_ref)
# Thrust's CUDA policies are in par.h rather than in execution_policy.h.
cccl_async_feature(HAS_PAR_HEADER ${backend}/par.h "struct par_nosync_t")
# Thrust has allocator traits of its own, rather than libcu++'s.
cccl_async_feature(HAS_THRUST_ALLOCATOR_TRAITS thrust/detail/allocator/allocator_traits.h "struct allocator_traits")
cccl_async_feature(HAS_NO_INIT thrust/detail/vector_base.h "struct no_init_t")
# An environment can be asked for a memory resource.
cccl_async_feature(HAS_RESOURCE_QUERY cuda/__memory_resource/get_memory_resource.h get_memory_resource_t)
# Memory resources exist only if the user asks for them.
cccl_async_feature(HAS_EXPERIMENTAL_RESOURCES cuda/__memory_resource/properties.h LIBCUDACXX_ENABLE_EXPERIMENTAL)
cccl_async_feature(HAS_DEVICE_FIND ${backend}/find.h DeviceFind)
# CUB's agent for a reduction is told the type of the output.
cccl_async_feature(HAS_REDUCE_AGENT_OUTPUT cub/agent/agent_reduce.cuh "typename OutputIteratorT")

if(HAS_PAR_HEADER)
  set(policies ${backend}/par.h)
else()
  set(policies ${backend}/execution_policy.h)
endif()

cccl_async_topic(fork_only)

cccl_async_seam(tree_check NEEDED "a file that mixes two trees would compile")
cccl_async_hook(cuda/std/detail/__config cuda/__cccl_async/tree_check.h)
cccl_async_hook(cub/version.cuh cub/detail/cccl_async_tree.cuh)
cccl_async_hook(thrust/version.h thrust/detail/cccl_async_tree.h)

if(HAS_THRUST_ALLOCATOR_TRAITS)
  set(file thrust/detail/allocator/allocator_traits.h)
  cccl_async_seam(stream_ordered_traits NEEDED "Thrust's own allocator traits would lack allocate_async")
  cccl_async_include(${file} thrust/detail/stream_order/traits_members.h)
  cccl_async_insert(${file} IN "struct allocator_traits" ABOVE "using other"
    TEXT "// allocate_async and deallocate_async\nCCCL_ASYNC_DETAIL_STREAM_ORDERED_TRAITS()")
endif()

cccl_async_seam(policy_abi_tag NEEDED "the linker could pair stock's free with our allocation")
cccl_async_include(${policies} ${backend}/nosync_abi.h)
cccl_async_insert(${policies} IN "struct execute_on_stream_nosync_base"
  BEFORE "execute_on_stream_nosync_base :" TEXT "CCCL_ASYNC_DETAIL_POLICY_TAG ")

cccl_async_topic(attached)

cccl_async_seam(attachments NEEDED "what is attached to a policy would not be used in stream order")
cccl_async_hook(${policies} ${backend}/attachments.h)

cccl_async_topic(null_buffer)

set(temporary_allocator thrust/detail/allocator/temporary_allocator.inl)
cccl_async_code(code ${temporary_allocator} IN allocate)
if(NOT code)
  set(temporary_allocator thrust/detail/allocator/temporary_allocator.h)
endif()
set(file ${temporary_allocator})
cccl_async_seam(null_buffer NEEDED "an algorithm whose allocator returns null would skip its work")
cccl_async_include(${file} thrust/detail/allocator/refuse_null_buffer.h)
cccl_async_insert(${file} IN allocate ABOVE "< cnt" TEXT "detail::refuse_null_buffer<T>(result, cnt);")

cccl_async_topic(pool)

# The base's overloads match the policies exactly, so appended ones could not outrank them.
cccl_async_seam(pool NEEDED "par_nosync would not use the pool")
cccl_async_replacement(${backend}/temporary_buffer.h)

include("${CMAKE_CURRENT_LIST_DIR}/manifest/results.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/manifest/base_faults.cmake")

cccl_async_topic(fork_only)
include("${CMAKE_CURRENT_LIST_DIR}/manifest/scope.cmake") # Before the next, whose shields must land above its lines.
include("${CMAKE_CURRENT_LIST_DIR}/manifest/captures.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/manifest/device_vector.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/manifest/one_launch.cmake")

cccl_async_seam(host_copy NEEDED "thrust::copy under a policy would fail on host memory")
cccl_async_hook(${backend}/copy.h ${backend}/host_copy.h)

set(file ${backend}/sort.h)
cccl_async_seam(one_tile_sort SPEED "a sort that fits one block copies its result back to its input")
cccl_async_include(${file} ${backend}/one_tile_sort.h)
cccl_async_insert(${file} IN radix_sort BELOW "void* ptr "
  TEXT "cuda_cub::sort_one_tile_in_place<Derived>(temp_storage_bytes, keys_buffer, items_buffer);")
cccl_async_insert(${file} IN radix_sort ABOVE keys_buffer.selector
  TEXT "cuda_cub::skip_copy_to_self<Derived>(keys_buffer, items_buffer);")

# A base whose log is switched at run time decides for itself.
set(file cub/device/dispatch/dispatch_scan.cuh)
cccl_async_count(logs_at_run_time ${file} logging_enabled)
if(NOT logs_at_run_time)
  cccl_async_count(queries ${file} "int scan_sm_occupancy")
  math(EXPR mentions "3 * ${queries}") # It is declared, asked and logged, and no more.
  cccl_async_seam(scan_occupancy SPEED "each scan asks the driver for an occupancy that only its log shows")
  cccl_async_expect(${file} scan_sm_occupancy TIMES ${mentions})
  cccl_async_include(${file} cub/detail/only_if_logging.cuh)
  cccl_async_insert(${file} IN Invoke __invoke __invoke_lookback_algorithm invoke_lookback TIMES ${queries}
    FOR launcher_factory.MaxSmOccupancy TEXT "detail::only_if_logging{launcher_factory}.MaxSmOccupancy")
endif()

cccl_async_seam(sequential_policy NEEDED "thrust::seq would not take an arena or a heap")
cccl_async_hook(thrust/detail/seq.h thrust/system/detail/sequential/kernel_memory.h)

if(HAS_RESOURCE_QUERY)
  set(file cub/detail/temporary_storage.cuh)
  cccl_async_seam(environment_storage SPEED "CUB's overloads that take an environment do not use the pool")
  cccl_async_expect(${file} "::cuda::stream_ref stream, void*" IN allocate deallocate TIMES 2)
  cccl_async_hook(${file} cub/detail/environment_storage.cuh)
endif()
