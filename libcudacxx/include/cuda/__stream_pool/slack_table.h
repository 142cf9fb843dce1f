// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What live vectors hold beyond what they asked for. Nothing can win that back when memory runs out, so it has a
// budget.

#pragma once

#include <cuda/__cccl_async/config.h>

#include <array>
#include <cstddef>
#include <utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// An entry outlasts a block that went to cudaFree directly, which costs only speed.
class slack_table
{
public:
  // How much of `wanted` one more vector may have.
  [[nodiscard]] std::size_t affordable(std::size_t wanted, std::size_t budget) const noexcept
  {
    const std::size_t left = count_ < entries_.size() && total_ < budget ? budget - total_ : 0;
    return wanted < left ? wanted : left;
  }

  void set(const void* address, std::size_t bytes) noexcept
  {
    for (std::size_t place = 0; place < count_; ++place)
    {
      if (entries_[place].address == address)
      {
        total_ -= std::exchange(entries_[place], entries_[--count_]).bytes;
        break;
      }
    }
    if (bytes != 0 && count_ < entries_.size())
    {
      entries_[count_++] = {address, bytes};
      total_ += bytes;
    }
  }

private:
  struct entry
  {
    const void* address;
    std::size_t bytes;
  };

  std::array<entry, 256> entries_{};
  std::size_t count_ = 0;
  std::size_t total_ = 0;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
