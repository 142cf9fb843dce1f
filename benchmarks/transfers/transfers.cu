// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Times copies between a stream_vector and the host beside cudaMemcpyAsync, and prints JSON lines.

#include "harness/our_state.h"
#include "harness/row.h"

#include <thrust/copy.h>
#include <thrust/system/cuda/stream_vector.h>

#include <memory>
#include <vector>

namespace bench
{
namespace
{

using vector = thrust::cuda::stream_vector<unsigned>;

void time_row(const std::string& name, std::deque<lane>& lanes, const call_type& ours, const call_type& limit)
{
  measure({"step", step_loop, name, {{"cudaMemcpyAsync", limit}, {"ours", ours}}, std::chrono::milliseconds{100}, 5},
          lanes);
}

void time_copies(const std::string& memory, unsigned* host, vector& device, std::deque<lane>& lanes)
{
  const std::size_t bytes = device.size() * sizeof(unsigned);
  unsigned* const there   = device.data().get();
  const call_type up      = [&](const lane& on) {
    check(cudaMemcpyAsync(there, host, bytes, cudaMemcpyHostToDevice, on.stream));
  };
  const call_type down = [&](const lane& on) {
    check(cudaMemcpyAsync(host, there, bytes, cudaMemcpyDeviceToHost, on.stream));
  };
  time_row(
    "copy from " + memory, lanes,
    [&](const lane&) { thrust::copy_n(device.policy(), host, device.size(), device.begin()); }, up);
  time_row("assign from " + memory, lanes, [&](const lane&) { device.assign(host, host + device.size()); }, up);
  time_row(
    "copy to " + memory, lanes, [&](const lane&) { thrust::copy(device.policy(), device.begin(), device.end(), host); },
    down);
}

void run()
{
  for (unsigned exponent = 8; exponent <= 26; exponent += 6)
  {
    const std::size_t count = std::size_t{1} << exponent;
    std::deque<lane> lanes;
    lanes.emplace_back(count);
    vector device(count, 1U, lanes.front().stream);

    void* address = nullptr;
    check(cudaMallocHost(&address, count * sizeof(unsigned)));
    const std::unique_ptr<void, decltype(&cudaFreeHost)> pinned{address, &cudaFreeHost};
    std::vector<unsigned> pageable(count, 1);
    std::copy(pageable.begin(), pageable.end(), static_cast<unsigned*>(address));
    time_copies("pinned", static_cast<unsigned*>(address), device, lanes);
    time_copies("pageable", pageable.data(), device, lanes);

    time_row(
      "to_host", lanes, [&](const lane&) { static_cast<void>(device.to_host()); },
      [&](const lane& on) {
        const std::unique_ptr<unsigned[]> fresh{new unsigned[count]}; // NOLINT(modernize-avoid-c-arrays): not zeroed.
        check(cudaMemcpyAsync(fresh.get(), device.data().get(), count * sizeof(unsigned), cudaMemcpyDeviceToHost,
                              on.stream));
        on.wait();
      });
  }
}

} // namespace
} // namespace bench

int main()
{
  return bench::run_program("transfer_benchmark", bench::run);
}
