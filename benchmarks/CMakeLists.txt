set(CCCL_ASYNC_BENCHMARK_BASELINE "" CACHE PATH
  "The include directory of an earlier cccl-async on the same base, for the benchmark to compare with.")
set(CCCL_ASYNC_BENCHMARK_GALLATIN "" CACHE PATH "A checkout of Gallatin, to compare the heap with.")
set(CCCL_ASYNC_BENCHMARK_MALLOC_MC "" CACHE PATH "A checkout of mallocMC, to compare the heap with. It needs Boost.")
set(CCCL_ASYNC_BENCHMARK_OUROBOROS "" CACHE PATH "A checkout of Ouroboros, to compare the heap with.")

include_directories(.)

# Links an object library as one object in which every symbol but one is local, so that the linker shares no template,
# kernel or pool with it. That one gets a new name.
function(link_apart program objects symbol new_name)
  # objcopy leaves GCC's "unique" symbols global.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_compile_options(${objects} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-fno-gnu-unique)
  endif()
  add_custom_command(OUTPUT ${new_name}.o
    COMMAND "${CMAKE_LINKER}" -r --force-group-allocation -o ${new_name}.merged.o $<TARGET_OBJECTS:${objects}>
    COMMAND "${CMAKE_OBJCOPY}" --redefine-sym ${symbol}=${new_name} --keep-global-symbol ${new_name}
            ${new_name}.merged.o ${new_name}.o
    DEPENDS ${objects} $<TARGET_OBJECTS:${objects}>
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${program} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${new_name}.o")
endfunction()

# Builds one source on one tree, for a program that has it on others too. The rest of the arguments are its libraries.
function(add_contender program name source symbol)
  add_library(${name} OBJECT ${source})
  target_link_libraries(${name} PRIVATE CUDA::cudart_static ${ARGN})
  link_apart(${program} ${name} ${symbol} ${name})
endfunction()

# The same on the earlier release.
function(add_baseline program name source symbol)
  add_contender(${program} ${name} "${source}" ${symbol})
  target_include_directories(${name} PRIVATE "${CCCL_ASYNC_BENCHMARK_BASELINE}")
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # The linter takes our tree's.
  target_compile_definitions(${program} PRIVATE BENCH_HAS_BASELINE)
endfunction()

add_library(benchmark_harness STATIC
  harness/lane.cpp harness/loops.cpp harness/our_state.cpp harness/row.cpp harness/tuned_pool.cpp)
target_link_libraries(benchmark_harness PUBLIC CCCL::CCCL CUDA::cudart_static Threads::Threads)

add_library(benchmark_stock STATIC
  host/thrust/stock_calls.cu host/stream_vector/stock_steps.cu host/thrust/stock_value_calls.cu
  host/cub/stock_cub_calls.cu host/stream_pool/peer_storage.cu)
target_link_libraries(benchmark_stock PRIVATE stock_cccl)

set(release_sources
  host/thrust/our_calls.cu host/stream_vector/our_steps.cu host/thrust/our_value_calls.cu
  host/cub/our_cub_calls.cu host/stream_pool/our_storage.cpp host/release.cpp)
add_library(benchmark_ours STATIC ${release_sources})
target_link_libraries(benchmark_ours PUBLIC benchmark_harness)

add_executable(benchmark host/main.cpp host/each_release.cpp host/stream_pool/scale.cpp host/workload.cpp)
target_link_libraries(benchmark PRIVATE benchmark_ours benchmark_stock)

if(CCCL_ASYNC_BENCHMARK_BASELINE)
  if(NOT EXISTS "${CCCL_ASYNC_BENCHMARK_BASELINE}/cuda/stream_pool")
    message(FATAL_ERROR "CCCL_ASYNC_BENCHMARK_BASELINE must be an include directory of cccl-async, "
                        "but ${CCCL_ASYNC_BENCHMARK_BASELINE} has no cuda/stream_pool.")
  endif()
  add_baseline(benchmark baseline_release "${release_sources}" our_release)
endif()

add_executable(host_profile host/host_profile.cpp harness/runtime_timer.cpp)
target_link_libraries(host_profile PRIVATE benchmark_ours benchmark_stock)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS harness/runtime_timer.cpp)
file(STRINGS harness/runtime_timer.cpp wrapped REGEX "^WRAP\\(")
list(TRANSFORM wrapped REPLACE "^WRAP\\(([_A-Za-z]+).*" "LINKER:--wrap=\\1")
target_link_options(host_profile PRIVATE ${wrapped})

if(TARGET installed_rmm)
  add_library(benchmark_rmm OBJECT host/stream_pool/rmm_peer.cu)
  target_include_directories(benchmark_rmm PRIVATE ${RMM_CCCL_INCLUDES})
  target_link_libraries(benchmark_rmm PUBLIC installed_rmm CUDA::cudart_static)
  target_compile_definitions(benchmark_rmm INTERFACE BENCH_HAS_RMM)
  target_link_libraries(benchmark PRIVATE benchmark_rmm)
endif()

add_executable(job_benchmark jobs/main.cpp)
target_link_libraries(job_benchmark PRIVATE benchmark_harness)

add_contender(job_benchmark stock_jobs jobs/unchanged.cu unchanged_jobs stock_cccl)
add_contender(job_benchmark jobs_with_nosync jobs/unchanged.cu unchanged_jobs CCCL::CCCL)
add_contender(job_benchmark jobs_with_all jobs/unchanged.cu unchanged_jobs CCCL::CCCL)
target_compile_definitions(jobs_with_all PRIVATE CCCL_ASYNC_DEFAULT_SCOPE=all)
set_target_properties(stock_jobs jobs_with_nosync PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # The linter needs one.
if(CCCL_ASYNC_BENCHMARK_BASELINE)
  add_baseline(job_benchmark baseline_jobs jobs/unchanged.cu unchanged_jobs)
endif()
if(TARGET installed_rmm)
  add_library(rmm_jobs OBJECT jobs/on_rmm.cu)
  target_include_directories(rmm_jobs PRIVATE ${RMM_CCCL_INCLUDES})
  target_link_libraries(rmm_jobs PUBLIC installed_rmm CUDA::cudart_static)
  target_compile_definitions(rmm_jobs INTERFACE BENCH_HAS_RMM)
  target_link_libraries(job_benchmark PRIVATE rmm_jobs)
endif()

add_executable(small_call_benchmark small_calls/main.cpp)
target_link_libraries(small_call_benchmark PRIVATE benchmark_harness)

add_contender(small_call_benchmark preallocated_small_calls small_calls/stock_small_calls.cu stock_small_calls stock_cccl)
add_contender(small_call_benchmark current_small_calls small_calls/our_small_calls.cu our_small_calls CCCL::CCCL)
if(CCCL_ASYNC_BENCHMARK_BASELINE)
  add_baseline(small_call_benchmark baseline_small_calls small_calls/our_small_calls.cu our_small_calls)
endif()

add_executable(deferred_benchmark deferred/main.cpp deferred/deferred_programs.cu)
target_link_libraries(deferred_benchmark PRIVATE benchmark_harness)

add_contender(deferred_benchmark stock_programs deferred/thrust_programs.cu thrust_programs stock_cccl)
if(CCCL_ASYNC_BENCHMARK_BASELINE)
  add_baseline(deferred_benchmark baseline_programs deferred/thrust_programs.cu thrust_programs)
  target_compile_definitions(baseline_programs PRIVATE BENCH_ONLY_PROGRAMS)
endif()

add_executable(transfer_benchmark transfers/transfers.cu)
target_link_libraries(transfer_benchmark PRIVATE benchmark_harness)

add_executable(cost_benchmark costs/main.cu)
target_link_libraries(cost_benchmark PRIVATE benchmark_harness)

add_contender(cost_benchmark stock_vector_memory costs/vector_memory.cu vector_memory stock_cccl)
add_contender(cost_benchmark our_vector_memory costs/vector_memory.cu vector_memory CCCL::CCCL)
target_compile_definitions(our_vector_memory PRIVATE CCCL_ASYNC_DEFAULT_SCOPE=all)
add_contender(cost_benchmark native_merge_sort costs/merge_sort.cu merge_sort CCCL::CCCL)
add_contender(cost_benchmark merge_sort_from_ptx costs/merge_sort.cu merge_sort CCCL::CCCL)
set_target_properties(merge_sort_from_ptx PROPERTIES CUDA_ARCHITECTURES 75-virtual)
set_target_properties(stock_vector_memory merge_sort_from_ptx PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # The linter needs one.

# compile_time.py and upstream/measure.py build these files themselves. The target gives the linter their commands.
add_library(built_by_scripts OBJECT EXCLUDE_FROM_ALL host/thrust/sort_file.cu series/series_calls.cu)
target_link_libraries(built_by_scripts PRIVATE CCCL::CCCL)

# Each allocator and setting has a program of its own, so that one which hangs or crashes loses only its own rows.
function(add_comparison allocator setting)
  set(program compare_${allocator}_${setting})
  add_executable(${program} kernels/comparison.cu)
  target_compile_definitions(${program} PRIVATE
    BENCH_ADAPTOR="kernels/adaptors/${allocator}.cuh" BENCH_SETTING=${setting})
  set_property(DIRECTORY APPEND PROPERTY comparisons "$<TARGET_FILE:${program}>")
endfunction()

# The rest of the arguments are its include directories within the checkout.
function(add_peer allocator variable)
  if(NOT ${variable})
    return()
  endif()
  list(TRANSFORM ARGN PREPEND "${${variable}}/" OUTPUT_VARIABLE includes)
  foreach(directory IN LISTS includes)
    if(NOT IS_DIRECTORY "${directory}")
      message(FATAL_ERROR "${variable} must be a checkout of that allocator, but there is no ${directory}.")
    endif()
  endforeach()
  foreach(setting RANGE 2)
    add_comparison(${allocator} ${setting})
    set(program compare_${allocator}_${setting})
    target_include_directories(${program} SYSTEM PRIVATE ${includes})
    target_link_libraries(${program} PRIVATE stock_cccl)
    # Neither our warnings nor our linter apply to their code.
    set_target_properties(${program} PROPERTIES
      COMPILE_OPTIONS "-w;--extended-lambda;--expt-relaxed-constexpr" EXPORT_COMPILE_COMMANDS OFF)
  endforeach()
endfunction()

add_comparison(heap 0)
add_peer(gallatin CCCL_ASYNC_BENCHMARK_GALLATIN include)
add_peer(malloc_mc CCCL_ASYNC_BENCHMARK_MALLOC_MC src/include alpaka/include)
add_peer(ouroboros CCCL_ASYNC_BENCHMARK_OUROBOROS include)

add_executable(kernel_benchmark kernels/kernel_memory.cu)
add_executable(collector_benchmark collector/collector.cu)
add_executable(pause_benchmark collector/pauses.cu)
foreach(target IN ITEMS kernel_benchmark compare_heap_0 collector_benchmark pause_benchmark)
  target_compile_options(${target} PRIVATE --extended-lambda)
  target_link_libraries(${target} PRIVATE CCCL::CCCL Threads::Threads)
endforeach()

if(CCCL_ASYNC_BENCHMARK_BASELINE)
  add_executable(baseline_pause_benchmark collector/pauses.cu)
  target_compile_options(baseline_pause_benchmark PRIVATE --extended-lambda)
  target_include_directories(baseline_pause_benchmark PRIVATE "${CCCL_ASYNC_BENCHMARK_BASELINE}")
  target_link_libraries(baseline_pause_benchmark PRIVATE Threads::Threads)
  set_target_properties(baseline_pause_benchmark PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # The linter takes our tree's.
  set(baseline_pauses "$<TARGET_FILE:baseline_pause_benchmark>")
endif()

get_directory_property(comparisons comparisons)
list(JOIN comparisons "\", \"" comparisons)
list(JOIN CCCL_ASYNC_BASE_INCLUDES "\", \"" stock_includes)
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/benchmarks/build.json" CONTENT "{
  \"benchmark\": \"$<TARGET_FILE:benchmark>\",
  \"host_profile\": \"$<TARGET_FILE:host_profile>\",
  \"job_benchmark\": \"$<TARGET_FILE:job_benchmark>\",
  \"small_call_benchmark\": \"$<TARGET_FILE:small_call_benchmark>\",
  \"deferred_benchmark\": \"$<TARGET_FILE:deferred_benchmark>\",
  \"transfer_benchmark\": \"$<TARGET_FILE:transfer_benchmark>\",
  \"cost_benchmark\": \"$<TARGET_FILE:cost_benchmark>\",
  \"kernel_benchmark\": \"$<TARGET_FILE:kernel_benchmark>\",
  \"comparisons\": [\"${comparisons}\"],
  \"collector_benchmark\": \"$<TARGET_FILE:collector_benchmark>\",
  \"pause_benchmark\": \"$<TARGET_FILE:pause_benchmark>\",
  \"baseline_pause_benchmark\": \"${baseline_pauses}\",
  \"nvcc\": \"${CMAKE_CUDA_COMPILER}\",
  \"stock\": [\"${stock_includes}\"],
  \"ours\": [\"${CCCL_ASYNC_TREE}/include\"]
}\n")
