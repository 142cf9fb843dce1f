# Locates the base: its headers, version, CMake package and licence.

# Sets `out` to the CUDA Toolkit's root, by the variables that CMake's own search honours.
function(_cccl_async_find_toolkit out)
  set(names ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc)
  list(FILTER names EXCLUDE REGEX "clang[^/]*$") # It is no part of the toolkit that it compiles with.
  find_program(toolkit_nvcc
    NAMES ${names}
    HINTS ${CUDAToolkit_ROOT} ${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH
    PATHS ENV CUDA_HOME /usr/local/cuda
    PATH_SUFFIXES bin
    NO_CACHE)
  if(NOT toolkit_nvcc)
    message(FATAL_ERROR
      "No CUDA Toolkit found. Put nvcc on PATH, or name a CCCL release with -DCCCL_ASYNC_BASE=DIR.")
  endif()
  file(REAL_PATH "${toolkit_nvcc}" toolkit_nvcc)
  get_filename_component(root "${toolkit_nvcc}/../.." ABSOLUTE)
  set(${out} "${root}" PARENT_SCOPE)
endfunction()

# Sets `out` to the directories that hold libcu++, CUB and Thrust, in that order.
function(_cccl_async_find_headers out base)
  if(EXISTS "${base}/thrust/thrust/version.h")
    set(${out} "${base}/libcudacxx/include" "${base}/cub" "${base}/thrust" PARENT_SCOPE)
    return()
  endif()
  file(GLOB targets "${base}/targets/*/include")
  foreach(include IN ITEMS "${base}/include" ${targets} "${base}")
    foreach(dir IN ITEMS "${include}/cccl" "${include}/rapids" "${include}")
      if(EXISTS "${dir}/thrust/version.h" AND EXISTS "${dir}/cub/version.cuh")
        set(${out} "${dir}" "${dir}" "${dir}" PARENT_SCOPE)
        return()
      endif()
    endforeach()
  endforeach()
  message(FATAL_ERROR
    "No CCCL in ${base}. CCCL_ASYNC_BASE takes an install prefix, an include directory or a source checkout.")
endfunction()

function(_cccl_async_read_version out header macro)
  if(EXISTS "${header}")
    file(STRINGS "${header}" definition REGEX "define +${macro} +[0-9]+")
  endif()
  if(NOT definition MATCHES "([0-9]+)")
    set(${out} "of unknown version" PARENT_SCOPE)
    return()
  endif()
  math(EXPR major "${CMAKE_MATCH_1} / 1000000")
  math(EXPR minor "${CMAKE_MATCH_1} / 1000 % 1000")
  math(EXPR patch "${CMAKE_MATCH_1} % 1000")
  set(${out} "${major}.${minor}.${patch}" PARENT_SCOPE)
endfunction()

# Sets `out` to the first match of the patterns in the directory `from` or up to `levels` above it.
function(_cccl_async_find_nearby out from levels)
  set(${out} "" PARENT_SCOPE)
  foreach(level RANGE ${levels})
    foreach(pattern IN LISTS ARGN)
      file(GLOB matches LIST_DIRECTORIES FALSE "${from}/${pattern}")
      if(matches)
        list(GET matches 0 match)
        set(${out} "${match}" PARENT_SCOPE)
        return()
      endif()
    endforeach()
    cmake_path(GET from PARENT_PATH from)
  endforeach()
endfunction()

# Sets `out` to the directory of the base's CMake packages, or to nothing.
function(_cccl_async_find_package out headers version)
  set(${out} "" PARENT_SCOPE)
  set(patterns lib*/cmake cccl/lib/cmake lib*/*/cmake share/cmake)
  list(TRANSFORM patterns APPEND /cccl/cccl-config-version.cmake)
  _cccl_async_find_nearby(version_file "${headers}" 2 ${patterns})
  if(NOT version_file)
    return()
  endif()
  # A package near a bare include directory may belong to another release.
  include("${version_file}")
  if(PACKAGE_VERSION VERSION_EQUAL version)
    get_filename_component(packages "${version_file}/../.." ABSOLUTE)
    set(${out} "${packages}" PARENT_SCOPE)
  endif()
endfunction()

function(_cccl_async_find_license out headers)
  if(CCCL_ASYNC_BASE_LICENSE)
    set(${out} "${CCCL_ASYNC_BASE_LICENSE}" PARENT_SCOPE)
    return()
  endif()
  # Wheels and toolkits keep the licence well above the headers, under names that cannot be another project's.
  _cccl_async_find_nearby(license "${headers}" 4
    cccl/LICENSE *cuda_cccl*-info/licenses/* dist-info/*cuda_cccl*/licenses/* EULA.txt
    share/doc/cuda-cccl*/copyright share/licenses/cuda-cccl*/* share/doc/libthrust-dev/copyright)
  if(EXISTS "${headers}/../cub/cub/version.cuh" OR NOT license)
    _cccl_async_find_nearby(license "${headers}" 2 LICENSE*)
  endif()
  if(license STREQUAL "${PROJECT_SOURCE_DIR}/LICENSE")
    set(license "")
  endif()
  set(${out} "${license}" PARENT_SCOPE)
endfunction()

# Sets CCCL_ASYNC_BASE_INCLUDES, _VERSION, _PACKAGES and _LICENSE_FILE.
function(cccl_async_find_base)
  if(CCCL_ASYNC_BASE)
    get_filename_component(base "${CCCL_ASYNC_BASE}" REALPATH)
  else()
    _cccl_async_find_toolkit(base)
  endif()
  _cccl_async_find_headers(includes "${base}")
  list(GET includes 0 libcudacxx)
  list(GET includes 2 thrust)
  if(EXISTS "${libcudacxx}/cuda/__cccl_async")
    message(FATAL_ERROR "${base} already holds cccl-async. CCCL_ASYNC_BASE takes a stock CCCL.")
  endif()

  _cccl_async_read_version(version "${libcudacxx}/cuda/std/__cccl/version.h" CCCL_VERSION)
  _cccl_async_find_package(packages "${thrust}" "${version}")
  _cccl_async_find_license(license "${thrust}")
  message(STATUS "cccl-async: the base is CCCL ${version} in ${base}")

  set(CCCL_ASYNC_BASE_INCLUDES "${includes}" PARENT_SCOPE)
  set(CCCL_ASYNC_BASE_VERSION "${version}" PARENT_SCOPE)
  set(CCCL_ASYNC_BASE_PACKAGES "${packages}" PARENT_SCOPE)
  set(CCCL_ASYNC_BASE_LICENSE_FILE "${license}" PARENT_SCOPE)
endfunction()
