# Lets CPack put the install in an archive, named after our version and the base's.

_cccl_async_read_version(CPACK_PACKAGE_VERSION
  "${PROJECT_SOURCE_DIR}/libcudacxx/include/cuda/__cccl_async/version.h" CCCL_ASYNC_VERSION)
set(CPACK_PACKAGE_FILE_NAME "cccl-async-${CPACK_PACKAGE_VERSION}-cccl-${CCCL_ASYNC_BASE_VERSION}")
set(CPACK_GENERATOR TGZ)
include(CPack)
