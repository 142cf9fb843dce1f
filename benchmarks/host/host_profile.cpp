// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Prints where the host's time goes in warm calls, as JSON lines. report.py reads them.

#include "harness/median.h"
#include "harness/our_state.h"
#include "harness/runtime_timer.h"
#include "harness/tuned_pool.h"
#include "host/thrust/calls.h"

#include <functional>
#include <iostream>

namespace bench
{
namespace
{

using clock = std::chrono::steady_clock;

constexpr int calls  = 8; // Few enough that the launch queue never fills.
constexpr int rounds = 1001;

double microseconds_each(clock::duration time)
{
  return std::chrono::duration<double, std::micro>{time}.count() / calls;
}

void profile(const char* name, const char* contender, lane& on, const std::function<void()>& call)
{
  const auto repeat = [&] {
    for (int made = 0; made < calls; ++made)
    {
      call();
    }
  };
  std::vector<double> totals;
  std::map<std::string, std::vector<double>> parts;
  runtime_times last;
  for (int round = 0; round < rounds; ++round)
  {
    const auto start = clock::now();
    repeat();
    totals.push_back(microseconds_each(clock::now() - start));
    on.wait();

    start_timing_the_runtime();
    repeat();
    last = stop_timing_the_runtime();
    on.wait();
    for (const auto& [kind, spent] : last)
    {
      parts[kind].push_back(microseconds_each(spent.time));
    }
  }

  std::cout << R"({"call": ")" << name << R"(", "size": )" << on.size << R"(, "contender": ")" << contender
            << R"(", "total": )" << median(totals) << R"(, "parts": {)";
  const char* separator = "";
  for (const auto& [kind, spent] : last)
  {
    std::cout << separator << '"' << kind << "\": [" << spent.calls / calls << ", " << median(parts[kind]) << ']';
    separator = ", ";
  }
  std::cout << "}}\n";
}

void profile(const char* name, algorithm what, std::size_t size)
{
  lane on{size};
  const auto floor = make_preallocated();
  profile(name, "floor", on, [&] { call_stock_nosync(what, on, *floor); });
  profile(name, "ours", on, [&] { call_our_nosync(what, on); });
  if (read_our_state().uses_driver_pool) // Last, since a stream that has used a driver pool is slower.
  {
    const tuned_pool_scope tuned;
    profile(name, "tuned stock", on, [&] { call_stock_nosync(what, on); });
  }
}

} // namespace
} // namespace bench

int main()
try
{
  using bench::algorithm;
  bench::profile("scan", algorithm::scan, 65536);
  bench::profile("sort_by_key", algorithm::sort_by_key, 1024);
  bench::profile("sort_by_key", algorithm::sort_by_key, 65536);
  bench::profile("reduce", algorithm::reduce, 65536);
  bench::profile("copy_if", algorithm::copy_if, 65536);
  return 0;
}
catch (const std::exception& error)
{
  std::cerr << "host_profile: " << error.what() << '\n';
  return 1;
}
