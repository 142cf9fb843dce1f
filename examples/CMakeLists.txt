foreach(example IN ITEMS time_step particles neighbours)
  add_executable(${example} ${example}.cu)
  target_link_libraries(${example} PRIVATE CCCL::CCCL)
  add_test(NAME gpu.example.${example} COMMAND ${example})
  set_tests_properties(gpu.example.${example} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 120)
endforeach()

add_executable(time_step_stock time_step.cu)
target_link_libraries(time_step_stock PRIVATE stock_cccl)
