# These have the GPU to themselves: they measure its memory, or stop a kernel or reset a context on purpose.
set(lone_tests "WholeDevice.*:Stop.*:*MistakesStop*:*KernelFault*:*KernelsFault*:*DeviceReset*:*AReset*")

# Each test runs once in each of the MODES. By default that is as the device allows, and on the cudaMalloc fallback.
function(add_gpu_tests target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" MODES)
  if(NOT arg_MODES)
    set(arg_MODES auto sync)
  endif()
  add_executable(${target} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${target} PRIVATE gpu_test_support)
  foreach(mode IN LISTS arg_MODES)
    set(common TEST_PREFIX gpu.${mode}. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
    set(properties LABELS gpu TIMEOUT 120 ENVIRONMENT CCCL_ASYNC_MODE=${mode})
    gtest_discover_tests(${target} ${common} TEST_FILTER -${lone_tests} PROPERTIES ${properties})
    gtest_discover_tests(${target} ${common} TEST_FILTER ${lone_tests} PROPERTIES ${properties} RUN_SERIAL ON)
  endforeach()
endfunction()

option(CCCL_ASYNC_TEST_PER_THREAD_STREAM "Build the GPU tests with the per-thread default stream." OFF)
set(suffix "")
if(CCCL_ASYNC_TEST_PER_THREAD_STREAM)
  add_compile_options(
    "$<IF:$<COMPILE_LANGUAGE:CUDA>,--default-stream=per-thread,-DCUDA_API_PER_THREAD_DEFAULT_STREAM>")
  set(suffix _ptsz) # Of the runtime's functions that take a stream.
endif()

add_library(gpu_test_support STATIC support/gate.cu)
target_link_libraries(gpu_test_support PUBLIC CCCL::CCCL CUDA::cudart_static test_support)

add_library(runtime_spy OBJECT support/runtime_spy.cpp)
target_link_libraries(runtime_spy PRIVATE CUDA::cudart_static)
target_link_options(runtime_spy INTERFACE
  LINKER:--wrap=cudaStreamSynchronize${suffix},--wrap=cudaMemcpyAsync${suffix},--wrap=cudaHostAlloc
  LINKER:--wrap=cudaMemsetAsync${suffix},--wrap=cudaMalloc,--wrap=cudaFree,--wrap=cudaGetDriverEntryPointByVersion${suffix}
  LINKER:--wrap=cudaLaunchKernel${suffix},--wrap=cudaLaunchKernelExC${suffix},--wrap=__cudaLaunchKernel${suffix})

add_library(old_ptx OBJECT races/old_ptx.cu)
add_library(early_trigger OBJECT races/early_trigger.cu)
set_target_properties(old_ptx PROPERTIES CUDA_ARCHITECTURES 80-virtual)
set_target_properties(early_trigger PROPERTIES CUDA_ARCHITECTURES 90-virtual)
target_link_libraries(old_ptx PRIVATE CCCL::CCCL)

file(GLOB sources CONFIGURE_DEPENDS thrust/*.cpp workspace/*.cpp)
append_tests(sources resources.cpp stream_pool/*.cpp ../conformance/*.cpp support/device_platform.cpp)
append_tests(sources algorithms.cu cub/*.cu thrust/*.cu)
append_tests(sources scope.cu scope/*.cu)
add_gpu_tests(gpu_tests ${sources})
target_link_libraries(gpu_tests PRIVATE runtime_spy old_ptx early_trigger)
target_compile_definitions(gpu_tests PRIVATE LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE)

# Without inlining, so that the linker would mix up the two units' calls if it could.
foreach(unit IN ITEMS our_kernels stock_kernels)
  add_library(${unit} OBJECT one_launch/each_kernel.cu)
  target_compile_options(${unit} PRIVATE ${to_host_compiler}-fno-inline)
  target_link_libraries(${unit} PRIVATE CCCL::CCCL)
endforeach()
target_compile_definitions(stock_kernels PRIVATE CCCL_ASYNC_STOCK_KERNELS)
set_target_properties(stock_kernels PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # The linter needs one.
append_tests(one_launch one_launch.cu one_launch/*_test.cu)
add_gpu_tests(gpu_one_launch_tests ${one_launch})
target_link_libraries(gpu_one_launch_tests PRIVATE runtime_spy early_trigger our_kernels stock_kernels)

# Two units, which compile side by side.
append_tests(deferred deferred_results.cu deferred/algorithms_test.cu)
append_tests(deferred deferred_conditions.cu deferred/conditions_test.cu deferred/graphs_test.cu deferred/sizes_test.cu)
add_gpu_tests(gpu_deferred_tests ${deferred})
target_link_libraries(gpu_deferred_tests PRIVATE runtime_spy early_trigger)

file(GLOB others CONFIGURE_DEPENDS kernel_memory/*.cu)
list(FILTER others EXCLUDE REGEX "/(debug|gc)_test.cu$")
append_tests(as_released allocators.cu ${others})
append_tests(with_checks checked.cu kernel_memory/debug_test.cu kernel_memory/gc_test.cu)
add_gpu_tests(gpu_kernel_memory_tests ${as_released} ${with_checks})
target_link_libraries(gpu_kernel_memory_tests PRIVATE runtime_spy)
target_compile_options(gpu_kernel_memory_tests PRIVATE ${device_lambdas})
set_source_files_properties(${with_checks} PROPERTIES COMPILE_OPTIONS -UNDEBUG)

add_library(unit_for_an_old_gpu OBJECT kernel_memory/from_ptx/unit_for_an_old_gpu.cu)
target_link_libraries(unit_for_an_old_gpu PRIVATE gpu_test_support)
set_target_properties(unit_for_an_old_gpu PROPERTIES CUDA_ARCHITECTURES 75-real)
add_gpu_tests(gpu_from_ptx_tests
  kernel_memory/from_ptx/first_heap_test.cu kernel_memory/from_ptx/other_unit.cu kernel_memory/from_ptx/plain_unit.cpp)
target_link_libraries(gpu_from_ptx_tests PRIVATE runtime_spy unit_for_an_old_gpu)
set_target_properties(gpu_from_ptx_tests PROPERTIES CUDA_ARCHITECTURES 80-virtual)

# NVRTC reads the headers when the test runs.
add_gpu_tests(gpu_nvrtc_tests nvrtc/nvrtc_test.cu)
target_compile_options(gpu_nvrtc_tests PRIVATE ${device_lambdas})
target_link_libraries(gpu_nvrtc_tests PRIVATE CUDA::nvrtc)
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit)
target_compile_definitions(gpu_nvrtc_tests PRIVATE
  TREE_INCLUDE="${CCCL_ASYNC_TREE}/include" TOOLKIT_INCLUDE="${toolkit}" KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/nvrtc/kernels.cu")

# These choose each unit's default stream themselves.
if(NOT CCCL_ASYNC_TEST_PER_THREAD_STREAM)
  include(linking/programs.cmake)
endif()

# The docs' table is compiled in, so that the test checks the text that users read.
set(table "${PROJECT_SOURCE_DIR}/docs/blocking.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
file(READ "${table}" table)
file(CONFIGURE OUTPUT generated/blocking_table.h @ONLY
  CONTENT "inline constexpr const char* blocking_table = R\"table(@table@)table\";\n")
add_gpu_tests(gpu_blocking_tests blocking/blocking_test.cpp blocking/cases_with_result.cu blocking/cases_without_result.cu)
target_link_libraries(gpu_blocking_tests PRIVATE runtime_spy)
target_include_directories(gpu_blocking_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")

append_tests(series upstream.cu "${PROJECT_SOURCE_DIR}/upstream/tests/*.cu")
# The series has no variable for the mode. Its tests choose the fallback themselves.
add_gpu_tests(gpu_upstream_tests ${series} MODES auto)
target_include_directories(gpu_upstream_tests PRIVATE "${PROJECT_SOURCE_DIR}/upstream/harness")

# It builds the example's extension itself.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME gpu.auto.pytorch
  COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/testing/pytorch/test_operators.py" "${CCCL_ASYNC_TREE}/include")
set_tests_properties(gpu.auto.pytorch PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 600 RUN_SERIAL ON
  ENVIRONMENT "TORCH_EXTENSIONS_DIR=${CMAKE_CURRENT_BINARY_DIR}/extensions")

# RMM is compiled on our tree, with RAPIDS' settings.
if(TARGET installed_rmm AND CCCL_ASYNC_BASE_VERSION VERSION_LESS 3.1)
  add_gpu_tests(gpu_rmm_tests rmm/rmm_test.cu)
  target_link_libraries(gpu_rmm_tests PRIVATE installed_rmm)
endif()
