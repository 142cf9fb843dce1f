// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "loops.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <thread>
#include <vector>

namespace bench
{
namespace
{

using clock = std::chrono::steady_clock;

double microseconds_each(clock::time_point start, clock::time_point end, std::size_t calls)
{
  return std::chrono::duration<double, std::micro>{end - start}.count() / static_cast<double>(calls);
}

// Untimed, so that no contender pays for what the one before it left in the caches.
void warm_up(const call_type& call, lane& on)
{
  call(on);
  on.wait();
}

void repeat(const call_type& call, lane& on, std::size_t calls)
{
  for (std::size_t made = 0; made < calls; ++made)
  {
    call(on);
  }
}

double calls_and_a_wait(const call_type& call, lane& on, std::size_t calls)
{
  warm_up(call, on);
  const auto start = clock::now();
  repeat(call, on, calls);
  on.wait();
  return microseconds_each(start, clock::now(), calls);
}

void step(const call_type& call, std::deque<lane>& lanes)
{
  std::for_each(lanes.begin(), lanes.end(), std::cref(call));
  std::for_each(lanes.begin(), lanes.end(), std::mem_fn(&lane::wait));
}

} // namespace

double step_loop(const call_type& call, std::deque<lane>& lanes)
{
  constexpr std::size_t steps = 8;
  for (lane& on : lanes)
  {
    warm_up(call, on);
  }
  const auto start = clock::now();
  for (std::size_t made = 0; made < steps; ++made)
  {
    step(call, lanes);
  }
  return microseconds_each(start, clock::now(), steps * lanes.size());
}

double turn_loop(const call_type& call, std::deque<lane>& lanes)
{
  step(call, lanes);
  return lone_turn_loop(call, lanes);
}

double lone_turn_loop(const call_type& call, std::deque<lane>& lanes)
{
  const auto start = clock::now();
  step(call, lanes);
  return microseconds_each(start, clock::now(), lanes.size());
}

double result_loop(const call_type& call, std::deque<lane>& lanes)
{
  return calls_and_a_wait(call, lanes.front(), 8);
}

double queue_loop(const call_type& call, std::deque<lane>& lanes)
{
  return calls_and_a_wait(call, lanes.front(), 64);
}

double thread_loop(const call_type& call, std::deque<lane>& lanes)
{
  constexpr std::size_t calls = 256;
  std::atomic<std::size_t> ready{0};
  const auto work = [&](lane& on) {
    // The deadline is for a thread whose warm-up has thrown.
    const auto deadline = clock::now() + std::chrono::seconds{10};
    warm_up(call, on);
    for (++ready; ready < lanes.size() && clock::now() < deadline;)
    {
      std::this_thread::yield();
    }
    const auto start = clock::now();
    repeat(call, on, calls);
    on.wait();
    return std::pair{start, clock::now()};
  };

  std::vector<std::future<std::pair<clock::time_point, clock::time_point>>> spans;
  spans.reserve(lanes.size());
  for (lane& on : lanes)
  {
    spans.push_back(std::async(std::launch::async, work, std::ref(on)));
  }
  auto first = clock::time_point::max();
  auto last  = clock::time_point::min();
  for (auto& span : spans)
  {
    const auto [start, end] = span.get();
    first                   = std::min(first, start);
    last                    = std::max(last, end);
  }
  return microseconds_each(first, last, calls * lanes.size());
}

double host_loop(const call_type& call, std::deque<lane>& lanes)
{
  constexpr std::size_t calls = 1000;
  warm_up(call, lanes.front());
  const auto start = clock::now();
  repeat(call, lanes.front(), calls);
  const auto end = clock::now();
  lanes.front().wait();
  return microseconds_each(start, end, calls);
}

} // namespace bench
