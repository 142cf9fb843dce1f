// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Times the deferred algorithms, and prints JSON lines: the machine, then one for each row. Arguments, if any, choose
// among "searches", "pipelines" and "calls".

#include "harness/our_state.h"
#include "harness/row.h"
#include "program_set.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

namespace bench
{
namespace
{

constexpr std::array algorithm_names{"reduce",
                                     "count_if",
                                     "min_element",
                                     "find_if",
                                     "copy_if",
                                     "copy_if, 64 bits",
                                     "unique_copy",
                                     "partition_copy",
                                     "reduce_by_key",
                                     "inclusive_scan",
                                     "inclusive_scan, 64 bits",
                                     "inclusive_scan_by_key",
                                     "sort",
                                     "sort, 64 bits",
                                     "sort_by_key",
                                     "sort with a comparator",
                                     "sort_by_key with a comparator",
                                     "for_each",
                                     "transform",
                                     "copy",
                                     "fill",
                                     "gather",
                                     "scatter",
                                     "lower_bound",
                                     "expand"};
static_assert(algorithm_names.size() == algorithm_count);

constexpr std::chrono::milliseconds briefly{40};

// Device memory that lasts as long as this does.
class arrays
{
public:
  template <class T>
  T* empty(std::size_t count)
  {
    void* address = nullptr;
    check(cudaMalloc(&address, count * sizeof(T)));
    return static_cast<T*>(owned_.emplace_back(address, &cudaFree).get());
  }

  template <class T>
  T* copy_of(const std::vector<T>& values)
  {
    T* const address = empty<T>(values.size());
    check(cudaMemcpy(address, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());
    return address;
  }

private:
  std::vector<std::unique_ptr<void, decltype(&cudaFree)>> owned_;
};

template <class Call>
call_type on_lane(const Call& call)
{
  return [call](lane& /*on*/) { call(); };
}

// `neighbours(vertex, targets)` appends a vertex's.
template <class Neighbours>
void measure_search(const char* name, int vertices, Neighbours neighbours)
{
  std::vector<int> offsets{0};
  std::vector<int> targets;
  for (int vertex = 0; vertex < vertices; ++vertex)
  {
    neighbours(vertex, targets);
    offsets.push_back(static_cast<int>(targets.size()));
  }
  const auto count = static_cast<std::size_t>(vertices);
  std::deque<lane> lanes;
  const lane& own = lanes.emplace_back(count);
  arrays memory;
  const search_data with{own.stream,
                         vertices,
                         offsets.back(),
                         memory.copy_of(offsets),
                         memory.copy_of(targets),
                         memory.empty<int>(count),
                         memory.empty<visit>(count),
                         memory.empty<visit>(count),
                         memory.empty<visit>(targets.size()),
                         memory.empty<int>(count),
                         own.preallocated,
                         own.preallocated_bytes};
  const std::vector<contender> contenders{{"stock", on_lane(stock_programs.waiting.search(with))},
                                          {"floor", on_lane(stock_programs.preallocated.search(with))},
#ifdef BENCH_HAS_BASELINE
                                          {"baseline", on_lane(baseline_programs.nosync.search(with))},
#endif
                                          {"by hand", on_lane(deferred_programs.search_by_hand(with))},
                                          {"ours", on_lane(deferred_programs.deferred.search(with))}};

  std::vector<int> expected;
  for (const contender& each : contenders)
  {
    std::vector<int> distances(count);
    lone_turn_loop(each.call, lanes);
    check(cudaMemcpy(distances.data(), with.distances, count * sizeof(int), cudaMemcpyDeviceToHost));
    expected = expected.empty() ? distances : expected;
    if (distances != expected)
    {
      throw std::logic_error{each.name + " finds other distances than stock"};
    }
  }
  measure({"search", lone_turn_loop, name, contenders, briefly, 3}, lanes);
}

void measure_searches()
{
  for (const int side : {1024, 3240})
  {
    measure_search("grid", side * side, [side](int vertex, std::vector<int>& targets) {
      const int column = vertex % side;
      for (const int next :
           {column != 0 ? vertex - 1 : -1, column + 1 != side ? vertex + 1 : -1, vertex - side, vertex + side})
      {
        if (next >= 0 && next < side * side)
        {
          targets.push_back(next);
        }
      }
    });
    measure_search("random graph", side * side,
                   [side, random = std::minstd_rand{static_cast<unsigned>(side)}](int /*vertex*/,
                                                                                  std::vector<int>& targets) mutable {
                     std::generate_n(std::back_inserter(targets), 1 + (random() % 15),
                                     [&] { return static_cast<int>(random() % static_cast<unsigned>(side * side)); });
                   });
  }
}

double cold_loop(const call_type& call, std::deque<lane>& lanes)
{
  deferred_programs.release_idle_memory();
  return lone_turn_loop(call, lanes);
}

void measure_pipelines()
{
  for (const int count : {1 << 16, 10 << 16})
  {
    std::deque<lane> lanes;
    const lane& own = lanes.emplace_back(count);
    arrays memory;
    const call_data with{own.stream,
                         count,
                         count,
                         own.keys,
                         nullptr,
                         nullptr,
                         own.values,
                         memory.empty<unsigned>(own.size),
                         own.preallocated,
                         own.preallocated_bytes};
    const auto checked = [expected = stock_programs.waiting.pipeline(with)()](const char* name, const auto& pipeline) {
      return contender{name, [=](lane& /*on*/) {
                         if (pipeline() != expected)
                         {
                           throw std::logic_error{std::string{name} + " gives another sum than stock"};
                         }
                       }};
    };
    const contender stock = checked("stock", stock_programs.waiting.pipeline(with));
    const contender ours  = checked("ours", deferred_programs.deferred.pipeline(with));
    measure({"pipeline",
             result_loop,
             "warm",
             {stock, checked("floor", stock_programs.preallocated.pipeline(with)),
#ifdef BENCH_HAS_BASELINE
              checked("baseline", baseline_programs.nosync.pipeline(with)),
#endif
              ours, checked("graph", deferred_programs.pipeline_as_graph(with))},
             5 * briefly},
            lanes);
    measure({"pipeline", cold_loop, "cold", {stock, ours}, briefly}, lanes);
  }
}

// The lane's values are random keys of 64 bits, or twice as many of 32. Each call gets a new copy, untimed.
double fresh_input_loop(const call_type& call, std::deque<lane>& lanes)
{
  const lane& own = lanes.front();
  check(cudaMemcpyAsync(own.keys, own.values, own.size * sizeof(unsigned), cudaMemcpyDeviceToDevice, own.stream));
  own.wait();
  return lone_turn_loop(call, lanes);
}

void measure_calls()
{
  constexpr int large = 1 << 26;
  constexpr int few   = 3000;
  std::deque<lane> lanes;
  const lane& own = lanes.emplace_back(2 * large);
  arrays memory;
  std::vector<unsigned> values(large);
  std::generate(values.begin(), values.end(), [random = std::minstd_rand{std::random_device{}()}, key = 0U]() mutable {
    return key += random() % 8 == 0 ? 8 : 0;
  });
  const unsigned* const runs = memory.copy_of(values);
  // An odd factor and a shift each permute the numbers of 26 bits.
  std::generate(values.begin(), values.end(), [index = 0U]() mutable {
    const unsigned mixed = index++ * 0x9E37'79B1U % large;
    return (mixed ^ (mixed >> 13U)) * 0x85EB'CA6BU % large;
  });
  const call_data whole{own.stream,
                        large,
                        large,
                        own.keys,
                        runs,
                        memory.copy_of(values),
                        memory.empty<unsigned>(own.size),
                        memory.empty<unsigned>(large),
                        own.preallocated,
                        own.preallocated_bytes};
  call_data loose = whole;
  loose.count     = few;
  values.resize(few);
  std::iota(values.rbegin(), values.rend(), 0U);
  loose.places    = memory.copy_of(values);
  call_data tight = loose;
  tight.bound     = few;

  const auto call = deferred_programs.deferred.call;
  for (unsigned index = 0; index < algorithm_count; ++index)
  {
    const auto which = static_cast<algorithm>(index);
    measure(
      {"large",
       fresh_input_loop,
       algorithm_names.at(which),
       {{"floor", on_lane(stock_programs.preallocated.call(which, whole))}, {"ours", on_lane(call(which, whole))}},
       briefly,
       5},
      lanes);
    measure({"few",
             queue_loop,
             algorithm_names.at(which),
             {{"tight", on_lane(call(which, tight))}, {"ours", on_lane(call(which, loose))}},
             briefly},
            lanes);
  }
}

} // namespace
} // namespace bench

int main(int count, char** arguments)
{
  return bench::run_program("deferred_benchmark", [&] {
    const std::array<std::pair<std::string, void (*)()>, 3> parts{{{"searches", bench::measure_searches},
                                                                   {"pipelines", bench::measure_pipelines},
                                                                   {"calls", bench::measure_calls}}};
    for (const auto& [name, measure_part] : parts)
    {
      if (count == 1 || std::count(arguments + 1, arguments + count, name) != 0)
      {
        measure_part();
      }
    }
  });
}
