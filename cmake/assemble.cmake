# Assembles the base and our headers into one include tree, as a manifest says.
#
# Until the tree is written, each of its files is a variable `source/<path>`, which names the file to copy. A file is
# written only if it changes, and every source is a configure dependency, so editing a header rebuilds what includes it
# and nothing else.

include("${CMAKE_CURRENT_LIST_DIR}/seams.cmake")

# Sets `<prefix>/<path>` for each header under the three directories, and `out` to the paths.
macro(_cccl_async_list_headers out prefix glob_option libcudacxx cub thrust)
  set(${out} "")
  foreach(directory IN ITEMS "${libcudacxx}/cuda" "${libcudacxx}/nv" "${cub}/cub" "${thrust}/thrust")
    cmake_path(GET directory PARENT_PATH root)
    file(GLOB_RECURSE found RELATIVE "${root}" ${glob_option} "${directory}/*")
    list(FILTER found EXCLUDE REGEX "(^|/)(\\.|CMakeLists|cmake/)")
    foreach(path IN LISTS found)
      set("${prefix}/${path}" "${root}/${path}")
    endforeach()
    list(APPEND ${out} ${found})
  endforeach()
endmacro()

function(_cccl_async_write_if_different destination text)
  if(EXISTS "${destination}")
    file(READ "${destination}" present)
  endif()
  if(NOT "${present}" STREQUAL "${text}")
    file(WRITE "${destination}" "${text}")
  endif()
endfunction()

function(cccl_async_assemble manifest)
  _cccl_async_list_headers(paths source "" ${CCCL_ASYNC_BASE_INCLUDES})
  _cccl_async_list_headers(our_paths ours CONFIGURE_DEPENDS
    "${PROJECT_SOURCE_DIR}/libcudacxx/include" "${PROJECT_SOURCE_DIR}/cub" "${PROJECT_SOURCE_DIR}/thrust")
  include("${manifest}")

  foreach(path IN LISTS our_paths)
    if(DEFINED "declared/${path}")
      continue()
    elseif(DEFINED "source/${path}")
      message(FATAL_ERROR "CCCL ${CCCL_ASYNC_BASE_VERSION} has a ${path} of its own, which the manifest does not replace.")
    endif()
    set("source/${path}" "${ours/${path}}")
    list(APPEND paths "${path}")
  endforeach()

  set(tree "${CCCL_ASYNC_TREE}/include")
  set(features_header cuda/__cccl_async/base_features.h)
  get_property(features GLOBAL PROPERTY cccl_async/features)
  _cccl_async_write_if_different("${tree}/${features_header}"
    "// What the base's text holds. Written by cmake/manifest.cmake, which explains each name.\n\n#pragma once\n\n${features}")

  file(GLOB_RECURSE present RELATIVE "${tree}" "${tree}/*")
  list(REMOVE_ITEM present ${features_header})
  foreach(path IN LISTS present)
    if(NOT DEFINED "source/${path}")
      file(REMOVE "${tree}/${path}")
    endif()
  endforeach()

  foreach(path IN LISTS paths)
    _cccl_async_changed_text(text "${path}")
    if(DEFINED text)
      _cccl_async_write_if_different("${tree}/${path}" "${text}")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source/${path}}")
    else()
      configure_file("${source/${path}}" "${tree}/${path}" COPYONLY NO_SOURCE_PERMISSIONS)
    endif()
  endforeach()
endfunction()
