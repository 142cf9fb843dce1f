// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Runs a function on several threads at once.

#pragma once

#include <atomic>
#include <thread>
#include <vector>

namespace test
{

// Calls `body(index)` on each thread once all have started, and waits for them.
template <class Body>
void on_threads(int count, Body body)
{
  std::atomic<int> started{0};
  std::vector<std::thread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (int index = 0; index < count; ++index)
  {
    threads.emplace_back([&, index] {
      for (++started; started < count;)
      {
        std::this_thread::yield();
      }
      body(index);
    });
  }
  for (std::thread& thread : threads)
  {
    thread.join();
  }
}

} // namespace test
