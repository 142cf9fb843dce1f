# The seams that mend races of the base's own, where it lacks the fix. docs/base-faults.md describes them.

set(file cub/agent/agent_merge_sort.cuh)
set(merge IN consume_tile WITH merge_partitions)
cccl_async_code(code ${file} ${merge})
if(NOT code MATCHES "PDL_GRID_DEPENDENCY_SYNC.*merge_partitions")
  cccl_async_seam(merge_sort_race NEEDED "a sort with a comparator could crash or leave its keys unsorted")
  cccl_async_insert(${file} ${merge} FIRST TEXT "_CCCL_PDL_GRID_DEPENDENCY_SYNC();")
endif()

cccl_async_count(is_mended cub/detail/launcher/cuda_runtime.cuh __assert_pdl_allowed)
if(NOT is_mended)
  set(file ${backend}/core/triple_chevron_launch.h)
  cccl_async_seam(dependent_launch_race NEEDED "a kernel built for a GPU before sm_90 could overtake the one before it")
  cccl_async_insert(${file} IN doit_host AFTER "if (dependent_launch" TEXT " && can_wait_for_predecessor(*this, k)")
  cccl_async_hook(${file} ${backend}/dependent_launch.h)
endif()

set(file cub/agent/agent_topk.cuh)
cccl_async_code(code ${file})
if(code AND NOT code MATCHES "__threadfence\\(\\);[ \n]*__syncthreads\\(")
  cccl_async_seam(top_k_race NEEDED "cub::DeviceTopK could select the wrong keys")
  cccl_async_insert(${file} IN invoke_filter_and_histogram finalize_pass BELOW "__threadfence(" TEXT "__syncthreads();")
endif()
