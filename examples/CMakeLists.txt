add_executable(time_step time_step.cu)
target_link_libraries(time_step PRIVATE CCCL::CCCL)

add_executable(time_step_stock time_step.cu)
target_link_libraries(time_step_stock PRIVATE stock_cccl)

if(BUILD_TESTING)
  add_test(NAME gpu.example.time_step COMMAND time_step)
  set_tests_properties(gpu.example.time_step PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 120)
endif()
