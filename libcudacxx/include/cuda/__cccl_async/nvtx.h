// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Ranges for profilers, in the NVTX domain "cccl-async".

#pragma once

#include <cuda/__cccl_async/config.h>

#if CCCL_ASYNC_DETAIL_HAS_NVTX
#  include <nvtx3/nvToolsExt.h>
#endif

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::runtime
{

// mark_range(name) opens a range on this thread, and mark_range(nullptr) closes it.
//
// The linker may keep any unit's copy of a slow path. So units without NVTX borrow the function of one that has it.
#if CCCL_ASYNC_DETAIL_HAS_NVTX

#  ifdef __ELF__
__attribute__((used))
#  endif
CCCL_ASYNC_DETAIL_SLOW_PATH inline void mark_with_nvtx(const char* name) noexcept
{
  static auto* const domain = nvtxDomainCreateA("cccl-async");
  if (name == nullptr)
  {
    nvtxDomainRangePop(domain);
    return;
  }
  nvtxEventAttributes_t range{};
  range.version       = NVTX_VERSION;
  range.size          = sizeof(range);
  range.messageType   = NVTX_MESSAGE_TYPE_ASCII;
  range.message.ascii = name;
  nvtxDomainRangePushEx(domain, &range);
}

#elif defined(__ELF__)
__attribute__((weak)) void mark_with_nvtx(const char* name) noexcept;
#endif

inline void mark_range([[maybe_unused]] const char* name) noexcept
{
#if CCCL_ASYNC_DETAIL_HAS_NVTX
  mark_with_nvtx(name);
#elif defined(__ELF__)
  if (mark_with_nvtx != nullptr)
  {
    mark_with_nvtx(name);
  }
#endif
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::runtime
