add_library(benchmark_stock OBJECT stock_calls.cu stock_steps.cu peer_storage.cu)
target_link_libraries(benchmark_stock PRIVATE stock_cccl)

add_executable(benchmark main.cpp row.cpp loops.cpp lane.cpp our_calls.cu our_steps.cu our_storage.cpp)
target_link_libraries(benchmark PRIVATE CCCL::CCCL CUDA::cudart_static Threads::Threads benchmark_stock)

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
  \"nvcc\": \"${CMAKE_CUDA_COMPILER}\",
  \"stock\": [\"${stock_includes}\"],
  \"ours\": [\"${CCCL_ASYNC_TREE}/include\"]
}\n")
