# The real logic over a model of the CUDA runtime, built by the host compiler alone. Needs no GPU.

set(CCCL_ASYNC_HOST_SANITIZERS "address,undefined;thread" CACHE STRING
  "The host tests are built once for each of these -fsanitize values. `none` is a plain build.")

append_tests(sources model.cpp fake/*.cpp ../conformance/*.cpp)
append_tests(sources pool.cpp stream_pool/*.cpp workspace/*.cpp)
append_tests(sources algorithms.cpp cub/*.cpp thrust/*.cpp)
append_tests(in_kernels kernel_memory.cpp kernel_memory/*.cpp)
# Stock Thrust's sequential sort binds a reference to a null policy.
set_source_files_properties(${in_kernels} PROPERTIES COMPILE_OPTIONS -fno-sanitize=null)

foreach(sanitizer IN LISTS CCCL_ASYNC_HOST_SANITIZERS)
  string(REGEX REPLACE ",.*" "" name "${sanitizer}")
  set(target host_tests_${name})
  add_executable(${target} ${sources} ${in_kernels})
  target_include_directories(${target} PRIVATE .)
  target_compile_definitions(${target} PRIVATE CCCL_ASYNC_RUNTIME_HEADER="fake/fake_runtime.h")
  target_compile_options(${target} PRIVATE -O1)
  target_link_libraries(${target} PRIVATE CCCL::CCCL CUDA::cudart_static test_support)
  if(NOT sanitizer STREQUAL none)
    target_compile_options(${target} PRIVATE -g1 -fsanitize=${sanitizer} -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=${sanitizer})
  endif()
  gtest_discover_tests(${target} TEST_PREFIX host.${name}. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
    PROPERTIES LABELS host TIMEOUT 120)
endforeach()
