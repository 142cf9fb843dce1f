// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Catches double and foreign frees in an arena, which keeps no record of its blocks. Only debug builds call it.

#pragma once

#include <cuda/__kernel_memory/bits.h>
#include <cuda/__kernel_memory/stop.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// A freed block begins with a stamp, which depends on its address so that no copy of its bytes passes for one.
class free_check
{
public:
  // An earlier round may have left a stamp here.
  _CCCL_HOST_DEVICE static void note_allocation(void* block) noexcept
  {
    memset(block, 0, sizeof(std::uint64_t));
  }

  _CCCL_HOST_DEVICE static void note_free(const void* storage, std::size_t used, void* block,
                                          std::size_t bytes) noexcept
  {
    if (block == nullptr)
    {
      return;
    }
    const std::size_t offset = offset_from(storage, block);
    if (offset >= used || offset % block_granule != 0)
    {
      stop_for_bad_free("an arena", block, bytes, bad_free::foreign);
    }
    const std::uint64_t stamp = reinterpret_cast<std::uintptr_t>(block) * 0x9E3779B97F4A7C15ULL;
    std::uint64_t found       = 0;
    memcpy(&found, block, sizeof(found));
    if (found == stamp)
    {
      stop_for_bad_free("an arena", block, bytes, bad_free::not_in_use);
    }
    memcpy(block, &stamp, sizeof(stamp));
  }
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
