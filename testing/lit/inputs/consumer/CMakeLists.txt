cmake_minimum_required(VERSION 3.22)
project(consumer CXX CUDA)

if(FETCH_FROM)
  include(FetchContent)
  FetchContent_Declare(CCCL GIT_REPOSITORY "${FETCH_FROM}" GIT_TAG main UPDATE_DISCONNECTED ON)
  if(CMAKE_FIND_PACKAGE_REDIRECTS_DIR) # As CPM does.
    file(WRITE "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/cccl-config.cmake" "")
  endif()
  FetchContent_MakeAvailable(CCCL)
else()
  find_package(CCCL 3 REQUIRED)
endif()

add_executable(app app.cu)
target_compile_features(app PRIVATE cuda_std_17)
target_link_libraries(app PRIVATE CCCL::CCCL)
