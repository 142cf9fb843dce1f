// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Times the calls on which cccl-async gives up speed to be correct, and prints JSON lines.

#include "calls.h"
#include "harness/captured.h"
#include "harness/our_state.h"
#include "harness/row.h"

#include <cub/device/device_segmented_sort.cuh>

#include <thrust/device_vector.h>
#include <thrust/sequence.h>

namespace bench
{
namespace
{

void time_row(const char* loop_name, loop_type* loop, const std::string& name, std::size_t size,
              std::vector<contender> contenders)
{
  std::deque<lane> lanes;
  lanes.emplace_back(size);
  measure({loop_name, loop, name, std::move(contenders), std::chrono::milliseconds{200}}, lanes);
}

void time_segmented_sort(int segments, int length)
{
  std::deque<lane> lanes;
  lane& own = lanes.emplace_back(static_cast<std::size_t>(segments) * static_cast<std::size_t>(length));
  thrust::device_vector<int> offsets(static_cast<std::size_t>(segments) + 1);
  thrust::sequence(offsets.begin(), offsets.end(), 0, length);

  const call_type sort = [&, starts = offsets.data().get()](lane& on) {
    std::size_t bytes = on.preallocated_bytes;
    check(cub::DeviceSegmentedSort::SortKeys(on.preallocated, bytes, on.keys, on.values, static_cast<int>(on.size),
                                             segments, starts, starts + 1, on.stream));
  };
  const graph_owner graph = captured(own.stream, [&] { sort(own); });
  const call_type replay  = [&](lane& on) { check(cudaGraphLaunch(graph.get(), on.stream)); };
  measure({"step", step_loop, "segments of " + std::to_string(length), {{"call", sort}, {"graph", replay}}}, lanes);
}

void run()
{
  const call_type wait = [](lane& /*on*/) { check(cudaDeviceSynchronize()); };
  for (unsigned exponent = 8; exponent <= 26; exponent += 6)
  {
    time_row("result", result_loop, "vector", std::size_t{1} << exponent,
             {{"stock", stock_vector_memory}, {"ours", our_vector_memory}, {"wait", wait}});
  }
  for (unsigned exponent = 12; exponent <= 26; exponent += 2)
  {
    time_row("step", step_loop, "merge sort", std::size_t{1} << exponent,
             {{"native", native_merge_sort}, {"from PTX", merge_sort_from_ptx}});
  }
  time_segmented_sort(2000, 64);
  time_segmented_sort(2000, 1024);
  time_segmented_sort(100'000, 64);
}

} // namespace
} // namespace bench

int main()
{
  return bench::run_program("cost_benchmark", bench::run);
}
