# Programs whose units differ in their tree, default stream or visibility.

# Without inlining, so that inline functions are left for the linker to mix up.
function(add_scan_unit name kind headers)
  add_library(${name} ${kind} linking/scan_unit.cu)
  target_compile_definitions(${name} PRIVATE UNIT_NAME=${name})
  target_compile_options(${name} PRIVATE -Xcompiler=-fno-inline ${ARGN})
  target_link_libraries(${name} PRIVATE ${headers})
endfunction()

add_scan_unit(scan_with_stock OBJECT stock_cccl)
add_scan_unit(scan_with_ours OBJECT CCCL::CCCL)
add_scan_unit(scan_with_per_thread_stream OBJECT CCCL::CCCL --default-stream=per-thread)
add_scan_unit(scan_in_first_library SHARED CCCL::CCCL -Xcompiler=-fvisibility=hidden)
add_scan_unit(scan_in_second_library SHARED CCCL::CCCL -Xcompiler=-fvisibility=hidden)

# Each library keeps its own copy of the vector's code.
function(add_vector_unit name headers)
  add_library(${name} SHARED linking/vector_unit.cu)
  target_compile_definitions(${name} PRIVATE UNIT_NAME=${name})
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic-functions)
  target_link_libraries(${name} PRIVATE ${headers})
endfunction()

add_vector_unit(vectors_on_stock stock_cccl)
add_vector_unit(vectors_on_ours CCCL::CCCL)

add_gpu_tests(gpu_linking_tests linking/linking_test.cpp)
target_link_libraries(gpu_linking_tests PRIVATE vectors_on_stock vectors_on_ours
  scan_with_stock scan_with_ours scan_with_per_thread_stream scan_in_first_library scan_in_second_library)

# Without unique symbols, which would keep the second in memory.
add_scan_unit(scan_in_plugin MODULE CCCL::CCCL)
add_scan_unit(scan_in_unloadable_plugin MODULE CCCL::CCCL -Xcompiler=$<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
add_gpu_tests(gpu_plugin_tests linking/plugin_test.cpp)
add_dependencies(gpu_plugin_tests scan_in_plugin scan_in_unloadable_plugin)
set_target_properties(gpu_plugin_tests PROPERTIES BUILD_RPATH "$ORIGIN")
target_link_libraries(gpu_plugin_tests PRIVATE ${CMAKE_DL_LIBS})

add_gpu_tests(gpu_per_thread_tests linking/per_thread_test.cpp)
target_link_libraries(gpu_per_thread_tests PRIVATE scan_with_per_thread_stream)
