find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_support INTERFACE GTest::gmock GTest::gtest_main Threads::Threads)

add_subdirectory(host)
add_subdirectory(gpu)
add_subdirectory(lit)
