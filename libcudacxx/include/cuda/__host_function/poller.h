// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A thread that polls for work: without pause while there has just been some, and ever more seldom after that.

#pragma once

#include <cuda/__cccl_async/config.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::host_call_detail
{

class poller
{
public:
  // `poll()` says whether it found work, and does not throw.
  template <class Poll>
  poller(Poll poll, std::chrono::nanoseconds longest_sleep)
      : thread_([this, poll = std::move(poll), longest_sleep] { run(poll, longest_sleep); })
  {}

  ~poller()
  {
    stopping_.store(true, std::memory_order_relaxed);
    thread_.join();
  }

  poller(const poller&)            = delete;
  poller& operator=(const poller&) = delete;

private:
  using clock = std::chrono::steady_clock;

  // Sleeping a sixteenth of the idle time adds no more than that to a kernel that calls now and then.
  template <class Poll>
  void run(const Poll& poll, std::chrono::nanoseconds longest_sleep) const
  {
    constexpr std::chrono::milliseconds busy_for{1};
    for (auto last_work = clock::now() - busy_for; !stopping_.load(std::memory_order_relaxed);)
    {
      if (poll())
      {
        last_work = clock::now();
      }
      else if (const auto idle = clock::now() - last_work; idle >= busy_for)
      {
        std::this_thread::sleep_for((std::min<std::chrono::nanoseconds>) (idle / 16, longest_sleep));
      }
    }
  }

  std::atomic<bool> stopping_{false}; // Relaxed: the join orders everything else.
  std::thread thread_;
};

} // namespace cccl_async::CCCL_ASYNC_DETAIL_ABI::host_call_detail
