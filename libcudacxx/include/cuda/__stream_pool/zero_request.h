// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Zeroes a new vector, and within the same wait the idle blocks that the next ones are likely to get.
//
// A wait takes four times as long as queuing a memset, and a job makes the same temporaries each time that it runs. So
// its first vector waits for them all, and the others find their memory ready.

#pragma once

#include <cuda/__stream_pool/default_pool.h>
#include <cuda/__stream_pool/scope.h>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// Applies to its thread's next allocation of a vector. The base's allocator is in between, and passes on only a size.
class zero_request
{
public:
  explicit zero_request(bool wanted) noexcept
      : is_open_(wanted && process_scope::is_all())
  {
    if (is_open_)
    {
      pending() = this;
    }
  }

  ~zero_request()
  {
    if (is_open_)
    {
      pending() = nullptr;
    }
  }

  zero_request(const zero_request&)            = delete;
  zero_request& operator=(const zero_request&) = delete;

  // Null if there is none. It is claimed first, since an out-of-memory handler may make vectors of its own.
  [[nodiscard]] static zero_request* claim() noexcept
  {
    return std::exchange(pending(), nullptr);
  }

  void answer(pool& owner, void* address, std::size_t bytes, bool is_zeroed) noexcept
  {
    owner_       = &owner;
    address_     = address;
    dirty_bytes_ = is_zeroed ? 0 : bytes;
  }

  // True if the memory is now zero for every stream. Otherwise the caller fills it.
  [[nodiscard]] bool fulfil(cudaStream_t stream) const noexcept
  {
    return owner_ != nullptr && zero_and_wait(stream);
  }

private:
  static constexpr std::size_t most_bytes_on_a_guess = std::size_t{64} << 20U;

  CCCL_ASYNC_DETAIL_PROCESS_WIDE static zero_request*& pending() noexcept
  {
    static thread_local zero_request* request = nullptr;
    return request;
  }

  // Waits even if there is nothing to zero, since a program may lean on the base's wait for the default stream.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH bool zero_and_wait(cudaStream_t stream) const noexcept
  {
    if (runtime::has_unreported_error() || obstacle_to_waiting(stream) != cudaSuccess)
    {
      return false; // The base's fill throws for either.
    }
    const thread_local_capture_scope shield;
    bool went_well = dirty_bytes_ == 0 || runtime::fill_async(address_, 0, dirty_bytes_, stream) == cudaSuccess;

    // Whoever empties the cache must find every block in it.
    std::unique_lock lock{owner_->emptying_, std::defer_lock};
    std::array<allocation, 8> others;
    std::size_t count      = 0;
    std::size_t bytes_left = dirty_bytes_ != 0 && lock.try_lock() ? most_bytes_on_a_guess : 0;
    while (went_well && bytes_left != 0 && count < others.size()
           && (others[count] = owner_->vectors_.borrow_for_zeroing(bytes_left)).base != nullptr)
    {
      const allocation& other = others[count++];
      bytes_left -= other.bytes;
      went_well = runtime::fill_async(other.base, 0, other.bytes, stream) == cudaSuccess;
    }
    if (count == 0)
    {
      lock = {};
    }

    went_well = runtime::wait_for_stream(stream) == cudaSuccess && went_well;
    while (count != 0)
    {
      owner_->vectors_.end_zeroing(others[--count], went_well);
      if (!went_well)
      {
        owner_->source_.defer(others[count]); // Its memset may still run.
      }
    }
    return went_well;
  }

  bool is_open_;
  pool* owner_             = nullptr;
  void* address_           = nullptr;
  std::size_t dirty_bytes_ = 0;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
