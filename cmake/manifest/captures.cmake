# The seams that keep the base's own waits and allocations from invalidating graph captures.

function(shield_other_threads file)
  cccl_async_include(${file} cuda/__cccl_async/capture_shield.h)
  foreach(function IN LISTS ARGN)
    cccl_async_insert(${file} IN ${function} FIRST TEXT "[[maybe_unused]] const ::cccl_async::other_threads_shield shield{};")
  endforeach()
endfunction()

cccl_async_seam(waits_beside_capture NEEDED "Thrust's waits would invalidate the graph captures of other threads")
shield_other_threads(${backend}/util.h synchronize_stream trivial_copy_from_device trivial_copy_to_device)

cccl_async_seam(vector_beside_capture NEEDED "a device_vector would invalidate the graph captures of other threads")
shield_other_threads(thrust/system/cuda/memory_resource.h do_allocate do_deallocate)

set(file ${backend}/malloc_and_free.h)
cccl_async_seam(malloc_beside_capture NEEDED "thrust::malloc and thrust::free would invalidate graph captures")
cccl_async_include(${file} ${backend}/permit_malloc.h)
foreach(function IN ITEMS malloc free)
  cccl_async_expect(${file} "execution_policy<DerivedPolicy>&," IN ${function}) # The parameter has no name yet.
  cccl_async_insert(${file} IN ${function} AFTER "execution_policy<DerivedPolicy>&" TEXT " policy")
  cccl_async_insert(${file} IN ${function} FIRST TEXT "${unused} permit = cuda_cub::permit_${function}(policy);")
endforeach()

# Each way into the sort has its own choice of whether to group the segments, and its own wait for the groups' sizes.
set(file cub/device/dispatch/dispatch_segmented_sort.cuh)
cccl_async_count(waits ${file} "(SyncStream(")
set(choice ${file} IN Invoke dispatch TIMES ${waits})
cccl_async_seam(segmented_sort_capture NEEDED "a segmented sort of many segments would invalidate graph captures")
cccl_async_include(${file} cub/detail/segment_grouping.cuh)
return_if(refusal "grouping.is_needed_but_impossible(num_segments)" cudaErrorStreamCaptureUnsupported)
cccl_async_insert(${choice} ABOVE "bool partition_segments =" TEXT "\
// Grouping the segments by size takes a wait, which a graph cannot capture.
const ::cccl_async::segment_grouping grouping{stream, d_temp_storage};
${refusal}")
cccl_async_insert(${choice} AFTER "bool partition_segments =" TEXT " grouping.is_possible() &&")
