add_library(benchmark_stock STATIC stock_calls.cu stock_steps.cu stock_value_calls.cu peer_storage.cu)
target_link_libraries(benchmark_stock PRIVATE stock_cccl)

add_library(benchmark_ours STATIC our_calls.cu our_steps.cu our_value_calls.cu cub_calls.cu our_storage.cpp lane.cpp)
target_link_libraries(benchmark_ours PUBLIC CCCL::CCCL CUDA::cudart_static Threads::Threads)

add_executable(benchmark main.cpp row.cpp loops.cpp workload.cpp)
target_link_libraries(benchmark PRIVATE benchmark_ours benchmark_stock)

add_executable(host_profile host_profile.cpp runtime_timer.cpp)
target_link_libraries(host_profile PRIVATE benchmark_ours benchmark_stock)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS runtime_timer.cpp)
file(STRINGS runtime_timer.cpp wrapped REGEX "^WRAP\\(")
list(TRANSFORM wrapped REPLACE "^WRAP\\(([_A-Za-z]+).*" "LINKER:--wrap=\\1")
target_link_options(host_profile PRIVATE ${wrapped})

add_executable(kernel_benchmark kernel_memory.cu)
add_executable(collector_benchmark collector.cu)
foreach(target IN ITEMS kernel_benchmark collector_benchmark)
  target_compile_options(${target} PRIVATE --extended-lambda)
  target_link_libraries(${target} PRIVATE CCCL::CCCL Threads::Threads)
endforeach()

if(TARGET installed_rmm)
  add_library(benchmark_rmm OBJECT rmm_peer.cu)
  target_include_directories(benchmark_rmm PRIVATE ${RMM_CCCL_INCLUDES})
  target_link_libraries(benchmark_rmm PUBLIC installed_rmm CUDA::cudart_static)
  target_compile_definitions(benchmark_rmm INTERFACE BENCH_HAS_RMM)
  target_link_libraries(benchmark PRIVATE benchmark_rmm)
endif()

# compile_time.py builds this file itself. The target gives the linter its command.
add_library(benchmark_sort_file OBJECT EXCLUDE_FROM_ALL sort_file.cu)
target_link_libraries(benchmark_sort_file PRIVATE CCCL::CCCL)

list(JOIN CCCL_ASYNC_BASE_INCLUDES "\", \"" stock_includes)
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/benchmarks/build.json" CONTENT "{
  \"benchmark\": \"$<TARGET_FILE:benchmark>\",
  \"host_profile\": \"$<TARGET_FILE:host_profile>\",
  \"kernel_benchmark\": \"$<TARGET_FILE:kernel_benchmark>\",
  \"collector_benchmark\": \"$<TARGET_FILE:collector_benchmark>\",
  \"nvcc\": \"${CMAKE_CUDA_COMPILER}\",
  \"stock\": [\"${stock_includes}\"],
  \"ours\": [\"${CCCL_ASYNC_TREE}/include\"]
}\n")
