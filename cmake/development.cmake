# Compiler set-up shared by the tests, examples and benchmarks.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# PTX for the oldest architecture runs everywhere. The scripts pass `native` where there is a GPU.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual CACHE STRING "")
endif()

enable_language(CXX)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
find_package(Threads REQUIRED)
cccl_async_import_targets()

foreach(language IN ITEMS CXX CUDA)
  if(NOT CMAKE_${language}_STANDARD)
    set(CMAKE_${language}_STANDARD 17)
  endif()
  set(CMAKE_${language}_EXTENSIONS OFF)
endforeach()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CUDA_USE_RESPONSE_FILE_FOR_INCLUDES OFF) # The linter reads the include paths from the commands.

if(NOT MSVC)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion;-Werror>"
    "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=-Wall,-Wextra,-Werror;-Werror=all-warnings>"
    "$<$<COMPILE_LANG_AND_ID:CUDA,Clang>:-Wall;-Wextra;-Werror;-Wno-unknown-cuda-version>"
    "$<$<COMPILE_LANG_AND_ID:CUDA,Clang>:-Wno-error=pass-failed>" # It cannot unroll some loops of the radix sorts.
    "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-gnu-zero-variadic-macro-arguments>") # Any use of NV_IF_TARGET sets it off.
endif()

# Goes before an option that device code must not get. Clang needs no option for lambdas.
set(to_host_compiler "SHELL:$<IF:$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>,-Xcompiler=,-Xarch_host >")
set(device_lambdas "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>")

# The unchanged base, for code that runs beside ours.
add_library(stock_cccl INTERFACE)
target_include_directories(stock_cccl INTERFACE ${CCCL_ASYNC_BASE_INCLUDES})

include("${CMAKE_CURRENT_LIST_DIR}/find_rmm.cmake")
