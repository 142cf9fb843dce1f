// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Device memory that a kernel finds zeroed, without a launch or a memset of its own to see to that.

#pragma once

#include <cuda/__cmath/round_up.h>
#include <cuda/__stream_pool/default_pool.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// A block of a pool, in two halves. A kernel uses the one and zeroes the other, for the stream's next kernel.
// So it need not find out which of its blocks is the last, and there is no number of a call that could wrap.
//
// Between calls the block is idle in a bin, like any other. It is not for a stream that is capturing.
class zeroed_scratch
{
public:
  // Null stands for the default pool of the stream's device.
  zeroed_scratch(const stream_state& stream, pool* from) noexcept
      : stream_(stream.for_scratch())
      , pool_(from)
  {}

  ~zeroed_scratch()
  {
    if (address_ != nullptr)
    {
      pool_->deallocate(address_, &stream_);
    }
  }

  zeroed_scratch(const zeroed_scratch&)            = delete;
  zeroed_scratch& operator=(const zeroed_scratch&) = delete;

  // For one kernel, which needs `bytes`. False if there is no memory. Throws only what a handler of the user's throws.
  [[nodiscard]] bool take(std::size_t bytes)
  {
    const request asked{2, ::cuda::round_up(bytes, driver_alignment), driver_alignment};
    address_ = static_cast<char*>(allocate(asked));
    if (address_ == nullptr)
    {
      return false;
    }
    record_     = pool_->record_of(address_);
    half_bytes_ = (record_->size_class != 0 ? bytes_in(record_->size_class) : asked.bytes()) / 2;
    half_       = std::exchange(record_->zeroed, zeroed_half::neither);
    return half_ != zeroed_half::neither
           || runtime::fill_async(zeroed(), 0, half_bytes_, stream_.handle) == cudaSuccess;
  }

  // A multiple of 256. The kernel zeroes as many, since the next may need more than it does.
  [[nodiscard]] std::size_t half_bytes() const noexcept
  {
    return half_bytes_;
  }

  [[nodiscard]] void* zeroed() const noexcept
  {
    return address_ + (half_ == zeroed_half::second ? half_bytes_ : 0);
  }

  [[nodiscard]] void* to_zero() const noexcept
  {
    return address_ + (half_ == zeroed_half::second ? 0 : half_bytes_);
  }

  // Once the kernel is in the stream. Without this, the next user assumes nothing.
  void swap_halves() const noexcept
  {
    record_->zeroed = half_ == zeroed_half::second ? zeroed_half::first : zeroed_half::second;
  }

private:
  [[nodiscard]] void* allocate(const request& asked)
  {
    if (pool_ == nullptr)
    {
      return allocate_from_default_pool(stream_, asked, pool_).address;
    }
    void* const reused = pool_->try_reuse(stream_, asked);
    return reused != nullptr ? reused : pool_->allocate_cold(asked, &stream_, locate_stream(stream_)).address;
  }

  stream_state stream_;
  pool* pool_;
  char* address_          = nullptr;
  block* record_          = nullptr;
  std::size_t half_bytes_ = 0;
  zeroed_half half_       = zeroed_half::neither;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
