# Gives the assembled tree its CMake package, and installs both.

# The base's packages are kept where it has any, since they bring thrust_create_target and the rest of stock's
# interface. Only their search for headers is ours, so that they find this tree and no other.
function(cccl_async_write_package)
  set(packages "${CCCL_ASYNC_TREE}/lib/cmake")
  set(templates "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/package")

  set(written "")
  if(CCCL_ASYNC_BASE_PACKAGES)
    foreach(package IN ITEMS cccl libcudacxx CUB THRUST)
      string(TOLOWER "${package}" name)
      file(GLOB files RELATIVE "${CCCL_ASYNC_BASE_PACKAGES}" "${CCCL_ASYNC_BASE_PACKAGES}/${name}/*.cmake")
      foreach(file IN LISTS files)
        if(file MATCHES "header-search")
          configure_file("${templates}/header-search.cmake.in" "${packages}/${file}" @ONLY)
        else()
          configure_file("${CCCL_ASYNC_BASE_PACKAGES}/${file}" "${packages}/${file}" COPYONLY NO_SOURCE_PERMISSIONS)
        endif()
      endforeach()
      list(APPEND written ${files})
    endforeach()
  else()
    include(CMakePackageConfigHelpers)
    set(written cccl/cccl-config.cmake cccl/cccl-config-version.cmake)
    configure_file("${templates}/cccl-config.cmake" "${packages}/cccl/cccl-config.cmake" COPYONLY)
    write_basic_package_version_file("${packages}/cccl/cccl-config-version.cmake"
      VERSION "${CCCL_ASYNC_BASE_VERSION}" COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
  endif()

  file(GLOB_RECURSE stale RELATIVE "${packages}" "${packages}/*")
  list(REMOVE_ITEM stale ${written})
  foreach(file IN LISTS stale)
    file(REMOVE "${packages}/${file}")
  endforeach()
endfunction()

# Defines CCCL::CCCL and its components in this build. A macro, since packages set variables that callers use.
macro(cccl_async_import_targets)
  if(TARGET CCCL::CCCL)
    message(FATAL_ERROR "Another CCCL is already in this build. Add cccl-async before the first find_package(CCCL).")
  endif()
  set(CCCL_DIR "${CCCL_ASYNC_TREE}/lib/cmake/cccl" CACHE PATH "The package of cccl-async's assembled tree." FORCE)
  # CPM and OVERRIDE_FIND_PACKAGE put an empty package in the way, which stands for this very project.
  set(_cccl_async_redirects "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}")
  set(CMAKE_FIND_PACKAGE_REDIRECTS_DIR "${CCCL_DIR}")
  find_package(CCCL CONFIG REQUIRED QUIET)
  set(CMAKE_FIND_PACKAGE_REDIRECTS_DIR "${_cccl_async_redirects}")
endmacro()

function(cccl_async_install)
  set(licenses share/licenses/cccl-async)
  install(DIRECTORY "${CCCL_ASYNC_TREE}/" DESTINATION . MESSAGE_NEVER)
  install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION "${licenses}")
  if(CCCL_ASYNC_BASE_LICENSE_FILE)
    install(FILES "${CCCL_ASYNC_BASE_LICENSE_FILE}" DESTINATION "${licenses}" RENAME LICENSE.base)
  else()
    message(WARNING
      "The base's licence was not found, so the install will lack it. Name it with -DCCCL_ASYNC_BASE_LICENSE=FILE.")
  endif()
endfunction()
