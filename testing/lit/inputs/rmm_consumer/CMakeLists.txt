cmake_minimum_required(VERSION 3.22)
project(rmm_consumer CXX CUDA)

find_package(rmm REQUIRED)

add_executable(app ../consumer/app.cu)
target_link_libraries(app PRIVATE rmm::rmm)
