// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A deadline that follows a heartbeat, so that slow progress is not taken for none.

#pragma once

#include <cuda/__kernel_memory/atomics.h>
#include <cuda/std/chrono>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
{

[[nodiscard]] _CCCL_HOST_DEVICE inline std::int64_t nanoseconds_now() noexcept
{
  namespace chrono = ::cuda::std::chrono;
  return chrono::duration_cast<chrono::nanoseconds>(chrono::system_clock::now().time_since_epoch()).count();
}

// Looks at the heartbeat eight times in each `limit`. A gap between two looks counts as one eighth however long it is,
// since the whole GPU may have been another process's.
class patience
{
public:
  _CCCL_HOST_DEVICE explicit patience(std::int64_t limit_in_nanoseconds) noexcept
      : interval_(limit_in_nanoseconds / looks)
      , looked_(nanoseconds_now())
  {}

  // Whether `heartbeat()` has given the same for the whole limit.
  template <class Heartbeat>
  [[nodiscard]] _CCCL_HOST_DEVICE bool has_run_out(Heartbeat heartbeat) noexcept
  {
    if (const std::int64_t now = nanoseconds_now(); now - looked_ >= interval_ || now < looked_)
    {
      const auto beat = static_cast<unsigned>(heartbeat());
      same_looks_     = same_looks_ == 0 || beat == last_beat_ ? same_looks_ + 1 : 1;
      last_beat_      = beat;
      looked_         = now;
    }
    return same_looks_ > looks;
  }

  [[nodiscard]] _CCCL_HOST_DEVICE unsigned last_beat() const noexcept
  {
    return last_beat_;
  }

private:
  static constexpr int looks = 8;

  std::int64_t interval_;
  std::int64_t looked_;
  unsigned last_beat_ = 0;
  int same_looks_     = 0;
};

// For a thread with `ahead` others before it in a queue. Those far back look seldom, and leave the line to the front.
_CCCL_HOST_DEVICE inline void nap_in_queue(std::uint64_t ahead) noexcept
{
  nap(ahead < 2000 ? 20 + 250 * static_cast<unsigned>(ahead / 2) * 2 : 500'000);
}

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI
