# Defines `installed_rmm` if RMM is on CMAKE_PREFIX_PATH, and sets RMM_CCCL_INCLUDES to a stock CCCL that suits it.
# Not find_package(rmm), which would bind RMM to this build's CCCL::CCCL.

find_path(RMM_INCLUDE_DIR rmm/mr/device/pool_memory_resource.hpp)
find_path(RMM_LOGGER_INCLUDE_DIR rapids_logger/logger.hpp)
find_library(RMM_LIBRARY rmm PATH_SUFFIXES lib64)
find_library(RMM_LOGGER_LIBRARY rapids_logger PATH_SUFFIXES lib64)
if(NOT (RMM_INCLUDE_DIR AND RMM_LOGGER_INCLUDE_DIR AND RMM_LIBRARY AND RMM_LOGGER_LIBRARY))
  message(STATUS "cccl-async: RMM was not found, and is left out")
  return()
endif()

add_library(installed_rmm INTERFACE IMPORTED)
target_include_directories(installed_rmm INTERFACE "${RMM_INCLUDE_DIR}" "${RMM_LOGGER_INCLUDE_DIR}")
target_compile_definitions(installed_rmm INTERFACE
  LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE THRUST_DISABLE_ABI_NAMESPACE THRUST_IGNORE_ABI_NAMESPACE_ERROR)
target_link_libraries(installed_rmm INTERFACE "${RMM_LIBRARY}" "${RMM_LOGGER_LIBRARY}")
# An old-style RPATH also serves RMM's own search for its logger.
target_link_options(installed_rmm INTERFACE LINKER:--disable-new-dtags)

# RMM's library fixes the releases of CCCL that it can be used with.
if(CCCL_ASYNC_BASE_VERSION VERSION_LESS 3.1 OR NOT EXISTS "${RMM_INCLUDE_DIR}/rapids/cuda")
  set(RMM_CCCL_INCLUDES ${CCCL_ASYNC_BASE_INCLUDES})
else()
  set(RMM_CCCL_INCLUDES "${RMM_INCLUDE_DIR}/rapids")
endif()
