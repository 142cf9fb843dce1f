# The real logic over a model of the CUDA runtime, built by the host compiler alone. Needs no GPU.

set(CCCL_ASYNC_HOST_SANITIZERS "address,undefined;thread" CACHE STRING
  "The host tests are built once for each of these -fsanitize values. `none` is a plain build.")

# On its own, since stock Thrust's sequential sort binds a reference to a null policy.
set(sources kernel_memory/kernel_vector_test.cpp)
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -fno-sanitize=null)

file(GLOB_RECURSE others RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *.cpp ../conformance/*.cpp)
list(REMOVE_ITEM others ${sources})
foreach(directory IN ITEMS kernel_memory stream_pool thrust)
  set(group ${others})
  list(FILTER group INCLUDE REGEX "^${directory}/")
  list(REMOVE_ITEM others ${group})
  append_tests(sources ${directory}.cpp ${group})
endforeach()
append_tests(sources others.cpp ${others})

foreach(sanitizer IN LISTS CCCL_ASYNC_HOST_SANITIZERS)
  string(REGEX REPLACE ",.*" "" name "${sanitizer}")
  set(target host_tests_${name})
  add_executable(${target} ${sources})
  target_include_directories(${target} PRIVATE .)
  target_compile_definitions(${target} PRIVATE CCCL_ASYNC_RUNTIME_HEADER="fake/fake_runtime.h")
  target_compile_options(${target} PRIVATE -Og)
  target_link_libraries(${target} PRIVATE CCCL::CCCL CUDA::cudart_static test_support)
  if(NOT sanitizer STREQUAL none)
    target_compile_options(${target} PRIVATE -g1 -fsanitize=${sanitizer} -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=${sanitizer})
  endif()
  gtest_discover_tests(${target} TEST_PREFIX host.${name}. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
    PROPERTIES LABELS host TIMEOUT 120)
endforeach()
