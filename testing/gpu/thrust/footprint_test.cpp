// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// How much memory long and large runs hold. The figures are recorded as test properties.

#include "algorithms.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/memory.h"

#include <malloc.h>

#include <thread>

namespace test
{
namespace
{

using device_array = std::unique_ptr<unsigned, decltype(&cudaFree)>;

device_array make_array(std::size_t count)
{
  void* address = nullptr;
  check(cudaMalloc(&address, count * sizeof(unsigned)));
  return {static_cast<unsigned*>(address), &cudaFree};
}

void record(const char* figure, std::size_t bytes)
{
  ::testing::Test::RecordProperty(figure, std::to_string(bytes));
}

struct footprint
{
  std::size_t host;
  std::size_t device_free;

  static footprint now()
  {
    check(cudaDeviceSynchronize());
    return {mallinfo2().uordblks, free_memory()};
  }

  // A cached block costs the host its record, its event and the driver's own entry: under 2 KiB. The scan's
  // scratch has 12 KiB.
  void expect_level_with(const footprint& earlier, std::size_t new_blocks) const
  {
    const std::size_t host_growth   = host - std::min(host, earlier.host);
    const std::size_t device_growth = earlier.device_free - std::min(device_free, earlier.device_free);
    record(new_blocks != 0 ? "host_growth" : "later_host_growth", host_growth);
    record(new_blocks != 0 ? "device_growth" : "later_device_growth", device_growth);
    EXPECT_TRUE(under_a_tool() || host_growth <= (new_blocks * 2 * kib) + (512 * kib)) << host_growth;
    EXPECT_TRUE(under_a_tool() || device_growth <= new_blocks * 16 * kib) << device_growth;
  }
};

using WholeDevice = GpuTest;

TEST_F(WholeDevice, EightGibSortLeavesAtMostTheRetentionAndATrimNothing)
{
  constexpr std::size_t count = 8 * gib / sizeof(unsigned);
  if (free_memory() < 20 * gib)
  {
    GTEST_SKIP() << "too little memory";
  }
  const device_array data = make_array(count);
  sort(stream, keys{100000});
  scramble(stream, data.get(), count);
  default_pool().trim();
  const std::size_t before = free_memory();

  scan(stream, keys{100000});
  sort(stream, data.get(), count);
  check(cudaStreamSynchronize(stream));
  const std::size_t held = default_pool().reserved_bytes();
  record("reserved", held);
  record("retention", default_pool().settings().retention);
  EXPECT_GE(default_pool().statistics().peak_reserved_bytes, 8 * gib);
  EXPECT_LE(held, default_pool().settings().retention);
  EXPECT_GE(free_memory() + held + 16 * mib, before); // The device agrees, but for newly loaded kernels.
  default_pool().trim();
  EXPECT_GE(free_memory() + 16 * mib, before);
  EXPECT_TRUE(is_sorted_scramble(stream, data.get(), count));
}

TEST_F(WholeDevice, QueuedSortsOfGrowingSizeHoldLittleMoreThanTheLargest)
{
  const std::size_t step  = under_a_tool() ? 10007 : 2500009;
  const device_array data = make_array(100 * step);
  default_pool().set_retention(step * 200); // Half the largest.
  scramble(stream, data.get(), 100 * step);
  sort(stream, data.get(), step);
  default_pool().trim();
  default_pool().reset_peaks();
  // A stream takes about a thousand launches before it makes the host wait, so this gate gives way by itself.
  const gate held{stream, gate::brief};
  for (std::size_t count = step; count <= 100 * step; count += step)
  {
    sort(stream, data.get(), count);
  }
  check(cudaStreamSynchronize(stream));

  const auto after          = default_pool().statistics();
  const std::size_t largest = 100 * step * sizeof(unsigned);
  record("largest", largest);
  record("peak_reserved", after.peak_reserved_bytes);
  EXPECT_TRUE(under_a_tool() || after.peak_reserved_bytes <= largest * 5 / 4) << after.peak_reserved_bytes;
  EXPECT_LE(default_pool().reserved_bytes(), default_pool().settings().retention);
  EXPECT_TRUE(is_sorted_scramble(stream, data.get(), 100 * step));
  default_pool().set_retention("3.125%");
}

TEST_F(WholeDevice, MemoryLevelsOffAsStreamsAndThreadsComeAndGo)
{
  const keys data{10000};
  int scans              = 0;
  const auto come_and_go = [&](int streams) {
    for (int made = 0; made < streams; ++made, ++scans)
    {
      const stream_owner passing = make_stream();
      order_streams(stream, passing.get());
      const auto call = [&] {
        scan(passing.get(), data);
        use_once(default_pool(), cudaStreamPerThread, kib);
      };
      made % 10 == 0 ? std::thread{call}.join() : call();
      order_streams(passing.get(), stream);
      if (made % 100 == 0)
      {
        check(cudaStreamSynchronize(stream)); // Or the driver's own backlog would be measured.
      }
    }
    return footprint::now();
  };
  const footprint early = come_and_go(1000);
  const footprint late  = come_and_go(9000);
  late.expect_level_with(early, cccl_async::cache::most_bins);
  come_and_go(under_a_tool() ? 0 : 10000).expect_level_with(late, 0);
  EXPECT_TRUE(data.are_scanned(scans));
}

} // namespace
} // namespace test
