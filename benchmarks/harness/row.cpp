// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "row.h"

#include "baseline_name.h"
#include "median.h"
#include "our_state.h"
#include "tuned_pool.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <iostream>
#include <numeric>
#include <optional>
#include <random>

namespace bench
{
namespace
{

// One of ours over the baseline's, round by round, because a host that changes its speed within a row can leave two
// medians on different sides of that.
struct comparison
{
  std::size_t ours;
  std::size_t earlier;
  std::vector<double> ratios;

  // By a sign test. Among a thousand rows, noise alone would take some over the target.
  [[nodiscard]] bool is_clearly_over_or_under() const
  {
    const auto count = static_cast<double>(ratios.size());
    const auto over  = std::count_if(ratios.begin(), ratios.end(), [](double ratio) { return ratio > 1.02; });
    return std::abs(2 * static_cast<double>(over) - count) > 2.58 * std::sqrt(count);
  }

  template <class Sample>
  void sample_until_clear(Sample sample, std::mt19937& random)
  {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{2};
    while (!is_clearly_over_or_under() && std::chrono::steady_clock::now() < deadline)
    {
      const bool is_ours_first = random() % 2 == 0;
      const double first       = sample(is_ours_first ? ours : earlier);
      const double second      = sample(is_ours_first ? earlier : ours);
      ratios.push_back(is_ours_first ? first / second : second / first);
    }
  }
};

std::vector<comparison> comparisons_in(const std::vector<contender>& contenders,
                                       const std::vector<std::vector<double>>& samples)
{
  std::vector<comparison> found;
  for (std::size_t ours = 0; ours < contenders.size(); ++ours)
  {
    for (std::size_t earlier = 0; earlier < contenders.size(); ++earlier)
    {
      if (contenders[earlier].name == baseline_name(contenders[ours].name))
      {
        std::vector<double> ratios = samples[ours];
        std::transform(ratios.begin(), ratios.end(), samples[earlier].begin(), ratios.begin(), std::divides{});
        found.push_back({ours, earlier, std::move(ratios)});
      }
    }
  }
  return found;
}

} // namespace

void measure(const row& subject, std::deque<lane>& lanes)
{
  const auto sample = [&](const contender& each) {
    std::optional<tuned_pool_scope> scope;
    if (each.tuned)
    {
      scope.emplace();
    }
    return subject.loop(each.call, each.own_lanes != nullptr ? *each.own_lanes : lanes);
  };
  std::for_each(subject.contenders.begin(), subject.contenders.end(), sample);
  const our_state warm = read_our_state();

  // Every round runs each contender once, in a new order, so that drift and neighbours favour none.
  std::vector<std::vector<double>> samples(subject.contenders.size());
  std::vector<std::size_t> order(samples.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random{std::random_device{}()};
  const auto deadline = std::chrono::steady_clock::now() + subject.duration;
  while (samples.front().size() < subject.fewest_rounds || std::chrono::steady_clock::now() < deadline)
  {
    std::shuffle(order.begin(), order.end(), random);
    for (const std::size_t index : order)
    {
      samples[index].push_back(sample(subject.contenders[index]));
    }
  }

  std::vector<comparison> comparisons = comparisons_in(subject.contenders, samples);
  for (comparison& pair : comparisons)
  {
    pair.sample_until_clear([&](std::size_t index) { return sample(subject.contenders[index]); }, random);
  }

  std::cout << R"({"loop": ")" << subject.loop_name << R"(", "call": ")" << subject.call_name << R"(", "size": )"
            << lanes.front().size << R"(, "rounds": )" << samples.front().size() << R"(, "driver_allocations": )"
            << read_our_state().driver_allocations - warm.driver_allocations << R"(, "microseconds": {)";
  for (std::size_t index = 0; index < samples.size(); ++index)
  {
    std::cout << (index == 0 ? "\"" : ", \"") << subject.contenders[index].name << "\": " << median(samples[index]);
  }
  std::cout << R"(}, "over_baseline": {)";
  for (const comparison& pair : comparisons)
  {
    std::cout << (&pair == comparisons.data() ? "\"" : ", \"") << subject.contenders[pair.ours].name
              << "\": " << median(pair.ratios);
  }
  std::cout << "}}\n" << std::flush;
}

} // namespace bench
