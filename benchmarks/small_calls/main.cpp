// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Times single calls of many types and sizes, and prints JSON lines: the machine, then one for each row. Arguments, if
// any, are the sizes.

#include "call_set.h"
#include "harness/captured.h"
#include "harness/our_state.h"
#include "harness/row.h"

#include <algorithm>
#include <random>

namespace bench
{
namespace
{

constexpr std::array call_names{
  "inclusive_scan", "exclusive_scan", "inclusive_scan_by_key", "reduce",        "count_if", "min_element",
  "copy_if",        "unique_copy",    "partition_copy",        "reduce_by_key", "sort",     "sort_by_key"};
constexpr std::array type_names{"int32", "float", "int64", "double"};
static_assert(call_names.size() == small_call_count);

constexpr int usual_size = 65'536;
constexpr std::array all_sizes{1,       300,     2048,    4096,      6000,      9000,      24'000, usual_size,
                               160'000, 400'000, 700'000, 1'000'000, 2'000'000, 4'000'000, 1 << 26};

template <class T, class Make>
void upload(void* to, int count, Make make)
{
  std::vector<T> values(static_cast<std::size_t>(count));
  std::generate(values.begin(), values.end(), make);
  check(cudaMemcpy(to, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  check(cudaDeviceSynchronize());
}

// Every byte of the keys varies, so that no sort can leave out a pass.
void fill_at_random(void* to, int count, std::size_t type)
{
  std::mt19937_64 random{type};
  const auto bits     = [&] { return static_cast<long long>(random()); };
  const auto fraction = [&] { return static_cast<double>(bits()) * 0x1p-63; };
  switch (type)
  {
      // clang-format off
    case 0: upload<int>(to, count, [&] { return static_cast<int>(bits()); }); break;
    case 1: upload<float>(to, count, [&] { return static_cast<float>(fraction()); }); break;
    case 2: upload<long long>(to, count, bits); break;
    default: upload<double>(to, count, fraction); break;
      // clang-format on
  }
}

// One call and a wait, with nothing kept from the one before.
double cold_loop(const call_type& call, std::deque<lane>& lanes)
{
  current_small_calls.release_idle_memory();
#ifdef BENCH_HAS_BASELINE
  baseline_small_calls.release_idle_memory();
#endif
  return lone_turn_loop(call, lanes);
}

void measure_call(small_call which, std::size_t type, const operands& with, std::deque<lane>& lanes)
{
  const bool has_result = which >= reduce && which <= reduce_by_key;
  const auto calling    = [&](const for_each_type& calls) {
    return [&, call = calls.at(type)](lane& /*on*/) { call(which, with); };
  };
  const auto waiting_for_result = [&](auto launch) {
    return [=](lane& on) {
      launch(on.stream);
      has_result ? on.wait() : void();
    };
  };
  const graph_owner graph = captured(with.stream, [&] { preallocated_small_calls.cub.at(type)(which, with); });
  const std::vector<contender> contenders{
    {"ours", calling(current_small_calls.thrust)},
#ifdef BENCH_HAS_BASELINE
    {"baseline", calling(baseline_small_calls.thrust)},
#endif
    {"floor", calling(preallocated_small_calls.thrust)},
    {"graph", waiting_for_result([&](cudaStream_t stream) { check(cudaGraphLaunch(graph.get(), stream)); })},
    {"empty kernel", waiting_for_result(preallocated_small_calls.empty_kernel)}};

  const std::chrono::milliseconds briefly{with.count <= 400'000 ? 25 : 100};
  const std::size_t rounds = with.count <= 4'000'000 ? 9 : 3;
  const std::string name   = std::string{call_names.at(which)} + ", " + type_names.at(type);
  measure({has_result ? "result" : "step", has_result ? result_loop : step_loop, name, contenders, briefly, rounds},
          lanes);
  if (which <= scan_by_key && with.count <= 4'000'000)
  {
    measure({"queue", queue_loop, name, contenders, briefly}, lanes);
  }
  if (with.count == usual_size && type == 0)
  {
    measure({"cold", cold_loop, name, contenders, briefly}, lanes);
  }
}

void measure_size(int count)
{
  const auto size = static_cast<std::size_t>(count);
  std::deque<lane> lanes;
  const lane& own = lanes.emplace_back(size);
  const lane wide{2 * size};
  const lane other{2 * size};
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, 64));
  const std::unique_ptr<void, decltype(&cudaFreeHost)> result{pinned, &cudaFreeHost};
  upload<unsigned>(own.keys, count, [random = std::mt19937{static_cast<unsigned>(count)}, key = 0U]() mutable {
    return key += random() % 8 == 0 ? 1 : 0;
  });

  const operands with{own.stream,  count,      wide.keys,         own.keys,
                      wide.values, other.keys, wide.preallocated, wide.preallocated_bytes,
                      pinned};
  for (std::size_t type = 0; type < type_names.size(); ++type)
  {
    fill_at_random(with.random, count, type);
    for (unsigned which = 0; which < small_call_count; ++which)
    {
      measure_call(static_cast<small_call>(which), type, with, lanes);
    }
  }
}

} // namespace
} // namespace bench

int main(int count, char** arguments)
{
  return bench::run_program("small_call_benchmark", [&] {
    std::for_each(arguments + 1, arguments + count, [](const char* size) { bench::measure_size(std::stoi(size)); });
    if (count == 1)
    {
      std::for_each(bench::all_sizes.begin(), bench::all_sizes.end(), bench::measure_size);
    }
  });
}
