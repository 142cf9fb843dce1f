# The seams that keep the base's own waits and allocations from invalidating graph captures.

set(file ${backend}/util.h)
cccl_async_seam(waits_beside_capture NEEDED "Thrust's waits would invalidate the graph captures of other threads")
cccl_async_include(${file} cuda/__cccl_async/capture_shield.h)
cccl_async_insert(${file} IN synchronize_stream trivial_copy_from_device trivial_copy_to_device TIMES 3 FIRST
  TEXT "[[maybe_unused]] const ::cccl_async::other_threads_shield shield{};")

set(file ${backend}/malloc_and_free.h)
cccl_async_seam(malloc_beside_capture NEEDED "thrust::malloc and thrust::free would invalidate graph captures")
cccl_async_include(${file} ${backend}/permit_malloc.h)
cccl_async_expect(${file} "execution_policy<DerivedPolicy>&," IN malloc free TIMES 2)
cccl_async_insert(${file} IN malloc free TIMES 2 AFTER "execution_policy<DerivedPolicy>&" TEXT " policy")
cccl_async_insert(${file} IN malloc FIRST TEXT "${unused} allocating = cuda_cub::permit_malloc(policy);")
cccl_async_insert(${file} IN free FIRST TEXT "${unused} freeing = cuda_cub::permit_free(policy);")

# Each way into the sort has its own choice of whether to group the segments, and its own wait for the groups' sizes.
set(file cub/device/dispatch/dispatch_segmented_sort.cuh)
cccl_async_count(waits ${file} "(SyncStream(")
set(choice ${file} IN Invoke dispatch TIMES ${waits})
cccl_async_seam(segmented_sort_capture NEEDED "a segmented sort of many segments would invalidate graph captures")
cccl_async_include(${file} cub/detail/segment_grouping.cuh)
cccl_async_insert(${choice} ABOVE "bool partition_segments ="
  TEXT "const ::cccl_async::segment_grouping grouping{stream, d_temp_storage};")
cccl_async_insert(${choice} ABOVE "bool partition_segments ="
  TEXT "if (grouping.is_needed_but_impossible(num_segments)) { return cudaErrorStreamCaptureUnsupported; }")
cccl_async_insert(${choice} AFTER "bool partition_segments =" TEXT " grouping.is_possible() &&")
