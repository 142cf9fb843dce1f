// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Makes a slow path visible: as an NVTX range, and as a line on stderr if the log is on.

#pragma once

#include <cuda/__cccl_async/message.h>
#include <cuda/__cccl_async/runtime.h>

#include <atomic>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

struct slow_path_log
{
  int device;
  std::atomic<bool> on{false}; // Relaxed: it publishes nothing.
};

class slow_path
{
public:
  CCCL_ASYNC_DETAIL_SLOW_PATH slow_path(const slow_path_log& log, const char* what, std::size_t bytes = 0) noexcept
  {
    runtime::mark_range(what);
    if (log.on.load(std::memory_order_relaxed))
    {
      std::fprintf(stderr, "cccl-async: device %d: %s%s%s\n", log.device, what, bytes != 0 ? ", " : "",
                   bytes != 0 ? size_text(bytes).data() : "");
    }
  }

  CCCL_ASYNC_DETAIL_WRAPPER ~slow_path()
  {
    runtime::mark_range(nullptr);
  }

  slow_path(const slow_path&)            = delete;
  slow_path& operator=(const slow_path&) = delete;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
