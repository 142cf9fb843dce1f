// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Places blocks in a range of offsets.

#pragma once

#include <cuda/__stream_pool/request.h>

#include <algorithm>
#include <vector>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// First fit, without regard to the range's end or address. So the same calls give the same offsets in any workspace,
// and one as large as their peak is enough. Not thread-safe.
class workspace_layout
{
public:
  struct extent
  {
    std::size_t offset = 0;
    std::size_t bytes  = 0;
    void* address      = nullptr;
    bool captured      = false; // Allocated under capture.

    [[nodiscard]] std::size_t end() const noexcept
    {
      return offset + bytes;
    }
  };

  // Where the request would go.
  [[nodiscard]] extent place(const request& asked) const noexcept
  {
    extent placed{0, padded_for(asked.bytes(), asked.alignment)};
    for (auto next = taken_.begin(); next != taken_.end() && next->offset < placed.end(); ++next)
    {
      placed.offset = (next->end() + driver_alignment - 1) & ~(driver_alignment - 1);
    }
    return placed;
  }

  // Makes the next `take` unable to fail.
  void prepare()
  {
    if (taken_.size() == taken_.capacity())
    {
      taken_.reserve((2 * taken_.size()) + 4);
    }
  }

  void take(const extent& placed)
  {
    const auto is_later = [&](const extent& other) { return other.offset > placed.offset; };
    taken_.insert(std::find_if(taken_.begin(), taken_.end(), is_later), placed);
    used_bytes_ += placed.bytes;
    peak_bytes_ = (std::max) (peak_bytes_, placed.end());
  }

  // Null if no extent has the address.
  [[nodiscard]] const extent* at(const void* address) const noexcept
  {
    const auto found = find(address);
    return found != taken_.end() ? &*found : nullptr;
  }

  void release(const void* present) noexcept
  {
    const auto found = find(present);
    used_bytes_ -= found->bytes;
    taken_.erase(found);
  }

  [[nodiscard]] std::size_t used_bytes() const noexcept
  {
    return used_bytes_;
  }

  [[nodiscard]] std::size_t peak_bytes() const noexcept
  {
    return peak_bytes_;
  }

private:
  [[nodiscard]] std::vector<extent>::const_iterator find(const void* address) const noexcept
  {
    return std::find_if(taken_.begin(), taken_.end(), [&](const extent& next) { return next.address == address; });
  }

  std::vector<extent> taken_; // By offset.
  std::size_t used_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
