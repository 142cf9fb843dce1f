# The seams of calls that return a value.

# Before each such function allocates, it refuses a capture of its own stream and shields all others from its wait. The
# arguments say where. INSTEAD is the algorithm of CUB's that a graph can hold.
function(permit_wait name)
  cmake_parse_arguments(PARSE_ARGV 1 site "" INSTEAD "")
  set(file ${backend}/${name}.h)
  set(instead "")
  if(site_INSTEAD)
    set(instead "cub::with_temp_storage and cub::${site_INSTEAD}")
  endif()
  set(arguments "policy, \"${name}\", \"${instead}\"")
  # Such a helper returns at once for an empty range, which can therefore be captured.
  cccl_async_count(skips_empty_range ${file} "num_items == 0" IN dispatch dispatch_select_unique)
  if(skips_empty_range)
    string(APPEND arguments ", num_items != 0")
  endif()
  cccl_async_seam(${name}_capture NEEDED "a call in ${name}.h would invalidate graph captures")
  cccl_async_include(${file} ${backend}/permit_wait.h)
  cccl_async_insert(${file} ${site_UNPARSED_ARGUMENTS} ABOVE "temporary_array<"
    TEXT "${unused} waiting = cuda_cub::permit_wait(${arguments});")
endfunction()

# One line moves the result's POINTER to pinned memory, and two hand that to the wait and to the read. The kernel of a
# POLLED site needs its result in device memory, and the base has no wait there but the read's.
function(result_slot name)
  cmake_parse_arguments(PARSE_ARGV 1 site POLLED POINTER IN)
  set(file ${backend}/${name}.h)
  set(declaration "* ${site_POINTER} ")
  set(site ${file} IN ${site_IN} WITH "${declaration}")
  set(slot "cuda_cub::result_slot slot{policy, stream, ${site_POINTER}")
  cccl_async_seam(${name}_result SPEED "a call in ${name}.h copies its result to the host, and waits for it twice")
  cccl_async_include(${file} ${backend}/result_slot.h)
  if(site_POLLED)
    cccl_async_insert(${site} BELOW "${declaration}" TEXT "${slot}, by_copy{}};")
    cccl_async_insert(${site} ABOVE "get_value(" TEXT "cuda_cub::throw_on_error(slot.wait());")
  else()
    cccl_async_insert(${site} BELOW "${declaration}" TEXT "${slot}};")
    cccl_async_insert(${site} AFTER "synchronize(" TEXT "slot, ")
  endif()
  cccl_async_insert(${site} AFTER "get_value(" TEXT "slot, ")
endfunction()

permit_wait(reduce           IN reduce_n_impl                       INSTEAD DeviceReduce::Reduce)
permit_wait(transform_reduce IN transform_reduce_n_impl             INSTEAD DeviceReduce::TransformReduce)
permit_wait(reduce_by_key    IN reduce_by_key_dispatch              INSTEAD DeviceReduce::ReduceByKey)
permit_wait(set_operations   IN set_operations)
permit_wait(partition        IN partition                           INSTEAD DevicePartition::If)
permit_wait(partition        IN inplace_partition                   INSTEAD DevicePartition::If)
permit_wait(copy_if          IN copy_if copy_if_with_stencil        INSTEAD DeviceSelect::If)
permit_wait(unique           IN unique select_unique                INSTEAD DeviceSelect::Unique)
permit_wait(unique_by_key    IN unique_by_key unique_by_key_impl    INSTEAD DeviceSelect::UniqueByKey)

result_slot(reduce           POINTER ret_ptr            IN reduce_n_impl)
result_slot(transform_reduce POINTER ret_ptr            IN transform_reduce_n_impl)
result_slot(reduce_by_key    POINTER d_num_runs_out     IN reduce_by_key_dispatch)
result_slot(set_operations   POINTER d_output_count     IN set_operations)
result_slot(partition        POINTER d_num_selected_out IN dispatch dispatch_partition)
result_slot(copy_if          POINTER d_num_selected_out IN dispatch copy_if_with_stencil)
result_slot(unique           POINTER d_num_selected_out IN unique dispatch_select_unique select_unique)
result_slot(unique_by_key    POINTER d_num_selected_out IN dispatch unique_by_key_impl)

# The extrema move to CUB one by one. minmax_element then copies its results itself.
set(file ${backend}/extrema.h)
cccl_async_count(waits ${file} "synchronize(")
permit_wait(extrema IN extrema cub_min_element cub_minmax_element TIMES ${waits} INSTEAD "DeviceReduce::ArgMin or ArgMax")
cccl_async_code(code ${file} IN extrema)
if(code)
  result_slot(extrema POINTER d_result IN extrema)
endif()
cccl_async_code(code ${file} IN cub_min_element)
if(code)
  result_slot(extrema POINTER index_ptr IN cub_min_element)
endif()

# find is a search of CUB's, or else reduces one interval after another.
set(file ${backend}/find.h)
cccl_async_count(reduces ${file} " reduce(" IN find_if_n)
if(NOT reduces)
  permit_wait(find IN find_if_n_impl INSTEAD DeviceFind::FindIf)
  result_slot(find POINTER result_ptr IN find_if_n_impl POLLED)
else()
  cccl_async_seam(search_pace SPEED "find waits once for each 2^20 elements")
  cccl_async_include(${file} ${backend}/search_pace.h)
  cccl_async_insert(${file} IN find_if_n ABOVE "interval_begin = "
    TEXT "search_pace<Derived, Size> pace{num_items, interval_size};")
  cccl_async_insert(${file} IN find_if_n AFTER "interval_begin + " TEXT "pace.next() * ")
  cccl_async_insert(${file} IN find_if_n AFTER "interval_begin += " TEXT "pace.current() * ")
endif()

# The searches for one value are generic code, which finds the CUDA system's permit by its argument.
set(file thrust/system/detail/generic/binary_search.inl)
cccl_async_seam(binary_search_capture NEEDED "a search for one value would invalidate graph captures")
cccl_async_hook(${backend}/binary_search.h ${backend}/permit_wait.h)
cccl_async_include(${file} thrust/system/detail/generic/permit_wait.h)
cccl_async_insert(${file} IN binary_search WITH "temporary_array<" FIRST TEXT
  "${unused} waiting = permit_wait(thrust::detail::derived_cast(exec), \"binary_search\", \"the search for a range of values\");")
