# The package of a tree whose base came without one: CCCL::CCCL and its three components.

if(TARGET CCCL::CCCL)
  return()
endif()

# Not an imported target: those are SYSTEM, and nvcc searches the toolkit's CCCL before any system directory.
get_filename_component(_cccl_async_include "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
add_library(_cccl_async_headers INTERFACE)
target_include_directories(_cccl_async_headers INTERFACE "${_cccl_async_include}")
unset(_cccl_async_include)

foreach(_cccl_async_component IN ITEMS CCCL Thrust CUB libcudacxx)
  add_library(CCCL::${_cccl_async_component} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(CCCL::${_cccl_async_component} INTERFACE _cccl_async_headers)
endforeach()
