# Each test runs twice: as the device allows, and on the cudaMalloc fallback.
function(add_gpu_tests target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE gpu_test_support)
  foreach(mode IN ITEMS auto sync)
    set(common TEST_PREFIX gpu.${mode}. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
    set(properties LABELS gpu TIMEOUT 120 ENVIRONMENT CCCL_ASYNC_MODE=${mode})
    gtest_discover_tests(${target} ${common} TEST_FILTER -WholeDevice.* PROPERTIES ${properties})
    gtest_discover_tests(${target} ${common} TEST_FILTER WholeDevice.* PROPERTIES ${properties} RUN_SERIAL ON)
  endforeach()
endfunction()

add_library(gpu_test_support STATIC support/gate.cu)
target_link_libraries(gpu_test_support PUBLIC CCCL::CCCL CUDA::cudart_static test_support)

add_library(runtime_spy OBJECT support/runtime_spy.cpp)
target_link_libraries(runtime_spy PRIVATE CUDA::cudart_static)
target_link_options(runtime_spy INTERFACE
  LINKER:--wrap=cudaStreamSynchronize,--wrap=cudaMemcpyAsync,--wrap=cudaHostAlloc)

file(GLOB sources CONFIGURE_DEPENDS thrust/*.cpp workspace/*.cpp)
append_tests(sources resources.cpp stream_pool/*.cpp ../conformance/*.cpp support/device_platform.cpp)
append_tests(sources algorithms.cu cub/*.cu thrust/*.cu)
add_gpu_tests(gpu_tests ${sources})
target_link_libraries(gpu_tests PRIVATE runtime_spy)
target_compile_definitions(gpu_tests PRIVATE LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE)

file(GLOB others CONFIGURE_DEPENDS kernel_memory/*.cu)
list(FILTER others EXCLUDE REGEX "/(debug|gc)_test.cu$")
append_tests(as_released allocators.cu ${others})
append_tests(with_checks checked.cu kernel_memory/debug_test.cu kernel_memory/gc_test.cu)
add_gpu_tests(gpu_kernel_memory_tests ${as_released} ${with_checks})
target_compile_options(gpu_kernel_memory_tests PRIVATE --extended-lambda)
set_source_files_properties(${with_checks} PROPERTIES COMPILE_OPTIONS -UNDEBUG)

# Without inlining, so that inline functions are left for the linker to mix up.
function(add_scan_unit name kind headers)
  add_library(${name} ${kind} linking/scan_unit.cu)
  target_compile_definitions(${name} PRIVATE UNIT_NAME=${name})
  target_compile_options(${name} PRIVATE -Xcompiler=-fno-inline ${ARGN})
  target_link_libraries(${name} PRIVATE ${headers})
endfunction()

add_scan_unit(scan_with_stock OBJECT stock_cccl)
add_scan_unit(scan_with_ours OBJECT CCCL::CCCL)
add_scan_unit(scan_with_per_thread_stream OBJECT CCCL::CCCL --default-stream=per-thread)
add_scan_unit(scan_in_first_library SHARED CCCL::CCCL -Xcompiler=-fvisibility=hidden)
add_scan_unit(scan_in_second_library SHARED CCCL::CCCL -Xcompiler=-fvisibility=hidden)

add_gpu_tests(gpu_linking_tests linking/linking_test.cpp)
target_link_libraries(gpu_linking_tests PRIVATE
  scan_with_stock scan_with_ours scan_with_per_thread_stream scan_in_first_library scan_in_second_library)

# Without unique symbols, which would keep the second in memory.
add_scan_unit(scan_in_plugin MODULE CCCL::CCCL)
add_scan_unit(scan_in_unloadable_plugin MODULE CCCL::CCCL -Xcompiler=$<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
add_gpu_tests(gpu_plugin_tests linking/plugin_test.cpp)
add_dependencies(gpu_plugin_tests scan_in_plugin scan_in_unloadable_plugin)
set_target_properties(gpu_plugin_tests PROPERTIES BUILD_RPATH "$ORIGIN")
target_link_libraries(gpu_plugin_tests PRIVATE ${CMAKE_DL_LIBS})

add_gpu_tests(gpu_per_thread_tests linking/per_thread_test.cpp)
target_link_libraries(gpu_per_thread_tests PRIVATE scan_with_per_thread_stream)

# The docs' table is compiled in, so that the test checks the text that users read.
set(table "${PROJECT_SOURCE_DIR}/docs/blocking.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
file(READ "${table}" table)
file(CONFIGURE OUTPUT generated/blocking_table.h @ONLY
  CONTENT "inline constexpr const char* blocking_table = R\"table(@table@)table\";\n")
add_gpu_tests(gpu_blocking_tests blocking/blocking_test.cpp blocking/cases_with_result.cu blocking/cases_without_result.cu)
target_link_libraries(gpu_blocking_tests PRIVATE runtime_spy)
target_include_directories(gpu_blocking_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")

# RMM is compiled on our tree, with RAPIDS' settings.
if(TARGET installed_rmm AND CCCL_ASYNC_BASE_VERSION VERSION_LESS 3.1)
  add_gpu_tests(gpu_rmm_tests rmm/rmm_test.cu)
  target_link_libraries(gpu_rmm_tests PRIVATE installed_rmm)
endif()
