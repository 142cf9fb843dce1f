find_program(LIT_PROGRAM lit)
if(NOT LIT_PROGRAM)
  message(WARNING "lit was not found, so the compile-time tests are left out. ci/test installs it.")
  return()
endif()

configure_file(lit.site.cfg.in lit.site.cfg @ONLY)
add_test(NAME lit COMMAND "${LIT_PROGRAM}" --verbose "${CMAKE_CURRENT_BINARY_DIR}")
set_tests_properties(lit PROPERTIES LABELS lit RUN_SERIAL ON TIMEOUT 900)
