// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Times whole jobs that are written for stock Thrust, and prints JSON lines: the machine, then one for each row.

#include "harness/our_state.h"
#include "harness/row.h"
#include "job_set.h"

namespace bench
{
namespace
{

using entry = std::pair<const char*, const job_set*>;

// Throws if their answers differ.
std::vector<contender> contenders_for(std::size_t job, const std::vector<entry>& entries, const lane& input)
{
  std::vector<contender> contenders;
  contenders.reserve(entries.size());
  const unsigned long long expected = stock_jobs.jobs.at(job)(input);
  for (const auto& [name, set] : entries)
  {
    contenders.push_back({name, [name = name, expected, call = set->jobs.at(job)](const lane& on) {
                            if (call(on) != expected)
                            {
                              throw std::logic_error{std::string{name} + " gives another answer than stock"};
                            }
                          }});
  }
  return contenders;
}

// One job, with nothing kept from the one before.
double cold_loop(const call_type& call, std::deque<lane>& lanes)
{
  jobs_with_all.release_idle_memory();
  return lone_turn_loop(call, lanes);
}

void run()
{
  const std::vector<entry> cold{{"stock", &stock_jobs}, {"ours", &jobs_with_all}};
  std::vector<entry> warm = cold;
  warm.emplace_back("ours, nosync", &jobs_with_nosync);
#ifdef BENCH_HAS_BASELINE
  warm.emplace_back("baseline, nosync", &baseline_jobs);
#endif
#ifdef BENCH_HAS_RMM
  warm.insert(warm.end(), {{"RMM", &jobs_on_rmm}, {"RMM without waits", &jobs_on_rmm_without_waits}});
#endif
  for (unsigned exponent = 12; exponent <= 26; exponent += 2)
  {
    std::deque<lane> input;
    input.emplace_back(std::size_t{1} << exponent, true);
    for (std::size_t job = 0; job < job_names.size(); ++job)
    {
      constexpr std::chrono::milliseconds briefly{200};
      measure({"warm", result_loop, job_names.at(job), contenders_for(job, warm, input.front())}, input);
      measure({"cold", cold_loop, job_names.at(job), contenders_for(job, cold, input.front()), briefly}, input);
    }
  }
}

} // namespace
} // namespace bench

int main()
{
  return bench::run_program("job_benchmark", bench::run);
}
