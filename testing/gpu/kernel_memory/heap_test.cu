// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "../support/memory.h"
#include "kernels.cuh"

#include <cuda/heap>

namespace test
{

using cuda::mr::heap;
using cuda::mr::heap_ref;

namespace
{

using Heap = GpuTest;

// Frees one block in `every`, each by another thread than the one that allocated it. Gives how many were damaged.
unsigned free_some(cudaStream_t stream, const device_array<block>& table, heap_ref ref, unsigned every = 1,
                   std::uint64_t round = 0)
{
  const unsigned size = table.size();
  return count_threads(stream, size, [=, blocks = table.get()] __device__(unsigned thread) {
    return hashed(round << 32 | thread) % every == 0 && !blocks[size - 1 - thread].free_to(ref);
  });
}

bool has_room_for(cudaStream_t stream, heap_ref ref, std::size_t bytes)
{
  const auto takes_it = [=] __device__(unsigned /*thread*/) {
    void* const run = ref.try_allocate(bytes);
    ref.deallocate(run, bytes);
    return run != nullptr;
  };
  return count_threads(stream, 1, takes_it) == 1;
}

// Nothing is in use, and all the pages have joined up again.
void expect_empty(cudaStream_t stream, const heap& memory)
{
  const auto now = memory.statistics();
  EXPECT_EQ(now.live_blocks + now.live_bytes + now.held_bytes + now.bad_frees, 0U);
  EXPECT_TRUE(has_room_for(stream, memory.ref(), now.capacity));
}

TEST_F(Heap, DivergentLanesOfAHugeGridGetBlocksOfTheirOwnRoundAfterRound)
{
  const heap memory{gib};
  const device_array<block> table{huge_grid};
  for (std::uint64_t round = 0; round < 3; ++round)
  {
    fill(stream, table, memory.ref(), {10}, round);
    EXPECT_EQ(memory.statistics(stream).live_blocks, huge_grid);
    EXPECT_EQ(free_some(stream, table, memory.ref(), 2, round), 0U);
  }
  EXPECT_EQ(free_some(stream, table, memory.ref()), 0U);
  EXPECT_EQ(memory.statistics().refusals, 0U);
  expect_empty(stream, memory);
}

TEST_F(Heap, OneLaunchFillsItToTheLastByteInAnySize)
{
  const heap memory{64 * mib};
  for (const std::size_t bytes : {std::size_t{32}, 3 * mib, 4 * mib, kib, 64 * kib, 8 * kib})
  {
    const auto fitting = static_cast<unsigned>(memory.capacity() / bytes);
    for (const unsigned threads : {fitting, fitting + fitting / 2 + 1000})
    {
      const device_array<block> table{threads};
      fill(stream, table, memory.ref(), {0, bytes});
      EXPECT_EQ(count_served(stream, table), fitting) << bytes;
      EXPECT_EQ(free_some(stream, table, memory.ref()), 0U);
    }
  }
  expect_empty(stream, memory);
}

TEST_F(Heap, OneLaunchFillsALargeOneToTheLastSlotAndRefillsItsGaps)
{
  const heap memory{2 * gib};
  const device_array<block> table{memory.capacity() / (2 * kib)};
  for (const unsigned every : {2U, 1000U, 1U})
  {
    fill(stream, table, memory.ref(), {0, 2 * kib});
    EXPECT_EQ(count_served(stream, table), table.size());
    EXPECT_EQ(free_some(stream, table, memory.ref(), every), 0U);
  }
  expect_empty(stream, memory);
}

// The lanes of a warp take short runs side by side, between the slabs of others, and past them once the heap fills.
TEST_F(Heap, RunsAndSlabsOfOneLaunchLeaveTheRestInOnePiece)
{
  const heap memory{2 * gib};
  for (const unsigned threads : {64U, 16384U, 100000U})
  {
    const device_array<block> table{threads};
    fill(stream, table, memory.ref(), {16});
    EXPECT_EQ(count_served(stream, table), threads);
    const std::size_t rest = memory.capacity() / 8 * 7 - memory.statistics().held_bytes / 2 * 3;
    EXPECT_TRUE(has_room_for(stream, memory.ref(), rest)) << threads;
    EXPECT_EQ(free_some(stream, table, memory.ref()), 0U);
  }
  expect_empty(stream, memory);
}

// Lanes that free neighbouring slots clear their bits together.
void free_twice_among_neighbours(cudaStream_t stream, heap_ref ref)
{
  const device_array<void*> table{4096};
  launch(stream, table.size(),
         [=, blocks = table.get()] __device__(unsigned thread) { blocks[thread] = ref.allocate(16); });
  launch(stream, table.size(), [=, blocks = table.get()] __device__(unsigned thread) {
    ref.deallocate<false>(blocks[thread % 8 == 3 ? thread + 1 : thread], 16);
  });
}

TEST_F(Heap, CountsEachDoubleFreeWithinAWarp)
{
  const heap memory{64 * mib};
  free_twice_among_neighbours(stream, memory.ref());
  EXPECT_EQ(memory.statistics().bad_frees, 512U);
  EXPECT_EQ(memory.statistics().live_blocks, 512U);
}

TEST_F(Heap, ExhaustionWithMixedSizesLeavesItSound)
{
  for (const auto& [capacity, order] : {std::pair{64 * kib, 12U}, {4 * mib, 14U}, {256 * mib, 21U}})
  {
    const heap memory{capacity};
    const device_array<block> table{100000};
    for (std::uint64_t round = 0; round < 3; ++round)
    {
      fill(stream, table, memory.ref(), {order}, round);
      EXPECT_EQ(memory.statistics(stream).live_blocks, count_served(stream, table));
      EXPECT_EQ(free_some(stream, table, memory.ref(), 2, round), 0U);
    }
    EXPECT_GT(memory.statistics().refusals, 0U);
    EXPECT_EQ(free_some(stream, table, memory.ref()), 0U);
    expect_empty(stream, memory);
  }
}

// Every thread keeps two blocks and replaces one in each round, so slots, slabs and pages change hands all the time.
void churn(cudaStream_t stream, unsigned threads, heap_ref ref, shapes shape, unsigned* damaged)
{
  launch(stream, threads, [=] __device__(unsigned thread) {
    block older;
    for (std::uint64_t round = 0; round < 24; ++round)
    {
      const std::uint64_t seed = hashed(reinterpret_cast<std::uintptr_t>(damaged)) + (round << 32 | thread);
      const block newer        = block::filled(ref, shape(seed), seed);
      atomicAdd(damaged, older.free_to(ref) ? 0 : 1);
      older = newer;
    }
    atomicAdd(damaged, older.free_to(ref) ? 0 : 1);
  });
}

TEST_F(Heap, KernelsOnSeveralStreamsAllocateAndFreeAtOnce)
{
  const std::vector<shapes> kinds{{6}, {10}, {14}, {0, 16}, {0, 3000}, {0, 9000}};
  for (const std::size_t capacity : {gib, 2 * mib})
  {
    const heap memory{capacity};
    const device_array<unsigned> damaged{kinds.size()};
    std::vector<stream_owner> streams;
    for (std::size_t kind = 0; kind < kinds.size(); ++kind)
    {
      churn(streams.emplace_back(make_stream()).get(), 8192, memory.ref(), kinds[kind], damaged.get() + kind);
    }
    EXPECT_THAT(damaged.read(), ::testing::Each(0U));
    EXPECT_EQ(memory.statistics().refusals == 0, capacity == gib);
    expect_empty(stream, memory);
  }
}

unsigned count_served_from_two(cudaStream_t stream, unsigned threads, heap_ref even, heap_ref odd)
{
  return count_threads(stream, threads, [=] __device__(unsigned thread) {
    const heap_ref own = thread % 2 == 0 ? even : odd;
    return own.try_allocate(thread % 4 < 2 ? 32 : SIZE_MAX - thread) != nullptr;
  });
}

TEST_F(Heap, LanesOfOneWarpMayUseTwoHeapsAndAskForTooMuch)
{
  const heap even{mib};
  const heap odd{mib};
  EXPECT_EQ(count_served_from_two(stream, 4096, even.ref(), odd.ref()), 2048U);
  EXPECT_EQ(even.statistics().live_bytes, 32 * kib);
  EXPECT_EQ(odd.statistics().refusals, 1024U);
}

TEST_F(Heap, GrowsBetweenLaunchesWithoutMovingABlock)
{
  heap memory{mib, 8 * gib};
  EXPECT_EQ(memory.grows_in_place(), pools_expected());
  const heap_ref ref = memory.ref();
  const device_array<block> table{300000};
  int launches = 0;
  do
  {
    fill(stream, table, ref, {14});
    ++launches;
  } while (memory.grow_if_refused(stream));
  EXPECT_THAT(launches, ::testing::AnyOf(2, 3));
  EXPECT_EQ(count_served(stream, table), table.size());
  EXPECT_EQ(free_some(stream, table, ref), 0U);
  EXPECT_EQ(memory.statistics().held_bytes, 0U);
}

void allocate_until_it_fits(cudaStream_t stream, const device_array<block>& table, heap_ref ref)
{
  launch(stream, table.size(), [=, blocks = table.get()] __device__(unsigned thread) {
    constexpr long long deadline = 10'000'000'000;
    for (const long long start = clock64(); blocks[thread].address == nullptr && clock64() - start < deadline;)
    {
      blocks[thread] = block::filled(ref, {thread % 2 == 0 ? 100 : 20 * kib, 8}, thread);
    }
  });
}

TEST_F(Heap, RunningKernelSeesItGrow)
{
  heap memory{0, gib};
  const device_array<block> table{1024};
  const auto idle = make_stream();
  allocate_until_it_fits(stream, table, memory.ref());
  while (memory.statistics(idle.get()).refusals == 0 && cudaStreamQuery(stream) == cudaErrorNotReady)
  {
  }
  memory.reserve(mib);
  memory.reserve(64 * mib);
  EXPECT_EQ(count_served(stream, table), table.size());
  EXPECT_EQ(free_some(stream, table, memory.ref()), 0U);
}

TEST_F(Heap, HoldsBlocksPastFourGibibytes)
{
  if (free_memory() < 12 * gib)
  {
    GTEST_SKIP() << "too little memory";
  }
  const heap memory{6 * gib};
  const device_array<block> table{24576};
  fill(stream, table, memory.ref(), {0, 256 * kib});
  EXPECT_EQ(memory.statistics(stream).live_bytes, 6 * gib);
  EXPECT_EQ(free_some(stream, table, memory.ref()), 0U);
  expect_empty(stream, memory);
}

TEST_F(Heap, IsMadeAndGrownDuringACapture)
{
  const device_array<block> table{4096};
  std::optional<heap> memory;
  const graph step{stream, [&] {
                     memory.emplace(mib, 64 * mib).reserve(16 * mib);
                     fill(stream, table, memory->ref(), {0, 2 * kib});
                   }};
  step.launch(stream);
  EXPECT_EQ(count_served(stream, table), table.size());
}

using WholeDevice = GpuTest;

TEST_F(WholeDevice, HeapGivesItsMemoryBackAlsoAfterAReset)
{
  expect_in_new_process([] {
    const std::size_t before = free_memory();
    for (const bool resets : {false, true})
    {
      heap memory{mib, 4 * gib};
      memory.reserve(2 * gib);
      check(resets ? cudaDeviceReset() : cudaSuccess);
    }
    return free_memory() + 256 * mib > before;
  });
}

} // namespace
} // namespace test
