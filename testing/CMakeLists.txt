find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_support INTERFACE GTest::gmock GTest::gtest_main Threads::Threads)

option(CCCL_ASYNC_MERGE_TESTS "Compile related tests as one file: less work in all, but more after each edit." OFF)

# Appends the files that match the patterns to a list, or else one that includes them all. Most of the time that a test
# takes to compile goes on the headers. CMake's own unity builds cover CUDA only from 3.31.
function(append_tests list merged_name)
  file(GLOB found CONFIGURE_DEPENDS ${ARGN})
  if(CCCL_ASYNC_MERGE_TESTS)
    list(TRANSFORM found REPLACE "(.+)" "#include \"\\1\" // NOLINT(bugprone-suspicious-include)\n")
    list(JOIN found "" includes)
    set(found "${CMAKE_CURRENT_BINARY_DIR}/merged/${merged_name}")
    file(CONFIGURE OUTPUT "${found}" CONTENT "@includes@" @ONLY)
  endif()
  set(${list} ${${list}} ${found} PARENT_SCOPE)
endfunction()

add_subdirectory(host)
add_subdirectory(gpu)
add_subdirectory(lit)
