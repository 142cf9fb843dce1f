cmake_minimum_required(VERSION 3.22)

# No languages: assembling and installing the headers compiles nothing.
project(cccl-async LANGUAGES NONE)

set(CCCL_ASYNC_BASE "" CACHE PATH
  "The CCCL to build on: an install prefix, an include directory or a source checkout. Empty: the CUDA Toolkit's.")
set(CCCL_ASYNC_BASE_LICENSE "" CACHE FILEPATH "The base's licence file, where it is not found beside the base.")
option(CCCL_ASYNC_WARN_UNTESTED_BASE "Warn of a base that is newer than any that was tested." ON)
option(CCCL_ASYNC_INSTALL "Generate install rules." ${PROJECT_IS_TOP_LEVEL})

# Laid out like an install prefix, so that one set of package files serves the build tree and the install.
set(CCCL_ASYNC_TREE "${PROJECT_BINARY_DIR}/tree")

include(cmake/find_base.cmake)
include(cmake/assemble.cmake)
include(cmake/package.cmake)

cccl_async_find_base()
cccl_async_assemble("${PROJECT_SOURCE_DIR}/cmake/manifest.cmake")
cccl_async_write_package()

if(CCCL_ASYNC_INSTALL)
  cccl_async_install()
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  cccl_async_import_targets()
  return()
endif()

if(CCCL_ASYNC_INSTALL)
  include(cmake/archive.cmake)
endif()

file(WRITE "${PROJECT_BINARY_DIR}/base-includes.txt" "${CCCL_ASYNC_BASE_INCLUDES}") # For ci/drop_in.py.

option(BUILD_TESTING "Build the tests." ON)
option(CCCL_ASYNC_BUILD_EXAMPLES "Build the examples." ${BUILD_TESTING})
option(CCCL_ASYNC_BUILD_BENCHMARKS "Build the benchmarks." ${BUILD_TESTING})

if(BUILD_TESTING OR CCCL_ASYNC_BUILD_EXAMPLES OR CCCL_ASYNC_BUILD_BENCHMARKS)
  include(cmake/development.cmake)
  enable_testing()
endif()
if(BUILD_TESTING)
  add_subdirectory(testing)
endif()
if(CCCL_ASYNC_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(CCCL_ASYNC_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
