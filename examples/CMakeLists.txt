foreach(example IN ITEMS group_by time_step particles neighbours query breadth_first)
  add_executable(${example} ${example}.cu)
  target_link_libraries(${example} PRIVATE CCCL::CCCL)
  add_test(NAME gpu.example.${example} COMMAND ${example})
  set_tests_properties(gpu.example.${example} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 120)
endforeach()

set_tests_properties(gpu.example.group_by PROPERTIES ENVIRONMENT CCCL_ASYNC_SCOPE=all)

foreach(example IN ITEMS group_by time_step)
  add_executable(${example}_stock ${example}.cu)
  target_link_libraries(${example}_stock PRIVATE stock_cccl)
endforeach()
