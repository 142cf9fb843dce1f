// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A stream of the pool's own, on which no work ever runs.

#pragma once

#include <cuda/__stream_pool/block.h>

#include <array>
#include <atomic>
#include <mutex>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

// The driver keeps books on every stream that has used a memory pool, and goes through them all at each wait for one of
// them, and in allocations. With 1,000 such streams that is 4 us a wait and up to 3 ms an allocation.
// So the cache is stocked through this one. Thread-safe.
class side_stream
{
public:
  side_stream() = default;

  ~side_stream()
  {
    if (home_.fate() == context_fate::alive)
    {
      runtime::destroy_stream(stream_);
    }
  }

  side_stream(const side_stream&)            = delete;
  side_stream& operator=(const side_stream&) = delete;

  // Null on failure. `primary` is the primary context as it is now: a reset has taken any earlier stream.
  [[nodiscard]] CCCL_ASYNC_DETAIL_SLOW_PATH cudaStream_t get(const context_stamp& primary) noexcept
  {
    if (primary.context == nullptr)
    {
      return nullptr;
    }
    const std::scoped_lock lock{mutex_};
    if (home_.context == nullptr || home_.id != primary.id)
    {
      const context_scope scope{primary.context};
      if (scope.status() != cudaSuccess || runtime::create_stream(stream_) != cudaSuccess)
      {
        return nullptr;
      }
      home_ = primary;
    }
    return stream_;
  }

  // Notes that a free was queued on a user's stream. It is on the driver's books then anyway, and only its own
  // allocations can have that memory before the free completes.
  void note_free_on(unsigned long long stream) noexcept
  {
    freed_on_[bucket_of(stream, bucket_bits)].store(stream, std::memory_order_relaxed);
  }

  [[nodiscard]] bool stands_in_for(unsigned long long stream) const noexcept
  {
    return freed_on_[bucket_of(stream, bucket_bits)].load(std::memory_order_relaxed) != stream;
  }

private:
  static constexpr unsigned bucket_bits = 8;

  std::array<std::atomic<unsigned long long>, 1U << bucket_bits> freed_on_{}; // Relaxed, and forgetful: only a hint.
  std::mutex mutex_; // Guards what follows.
  context_stamp home_;
  cudaStream_t stream_ = nullptr;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
