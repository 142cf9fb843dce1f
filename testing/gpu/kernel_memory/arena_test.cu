// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels.cuh"

#include <cuda/arena>

namespace test
{

using cuda::mr::arena;
using cuda::mr::arena_ref;

namespace
{

using Arena = GpuTest;

TEST_F(Arena, DivergentLanesOfAHugeGridGetBlocksOfTheirOwn)
{
  const arena memory{gib};
  const device_array<block> table{huge_grid};
  fill(stream, table, memory.ref(), {10});
  EXPECT_EQ(count_served(stream, table), huge_grid);
  EXPECT_EQ(count_damaged(stream, table), 0U);
}

TEST_F(Arena, ExhaustionIsSoundAndTellsExactlyWhatWasNeeded)
{
  arena memory{mib};
  const device_array<block> refused{200000};
  fill(stream, refused, memory.ref(), {12});
  EXPECT_LT(count_served(stream, refused), refused.size());
  EXPECT_EQ(count_damaged(stream, refused), 0U);
  const auto failed = memory.statistics(stream);
  EXPECT_EQ(failed.used_bytes, mib); // Small blocks have filled what large ones could not.

  memory = arena{failed.needed_bytes, stream};
  const device_array<block> served{refused.size()};
  fill(stream, served, memory.ref(), {12});
  EXPECT_EQ(count_served(stream, served), served.size());
  EXPECT_EQ(count_damaged(stream, served), 0U);
  EXPECT_EQ(memory.statistics(stream).peak_bytes, failed.needed_bytes);
}

unsigned count_wrong_answers(cudaStream_t stream, unsigned threads, arena_ref even, arena_ref odd)
{
  return count_threads(stream, threads, [=] __device__(unsigned thread) {
    const arena_ref own      = thread % 2 == 0 ? even : odd;
    const bool fits          = thread % 7 != 0;
    const std::size_t excess = thread % 3 == 0 ? SIZE_MAX - thread : own.capacity();
    static_cast<void>(own.allocate(16));
    return (own.try_allocate(fits ? 16 : excess) != nullptr) != fits;
  });
}

TEST_F(Arena, LanesOfOneWarpMayUseTwoArenasAndAskForTooMuch)
{
  constexpr unsigned threads = 14 * 10000;
  const arena even{threads / 14UL * 13 * 16};
  const arena odd{even.capacity()};
  EXPECT_EQ(count_wrong_answers(stream, threads, even.ref(), odd.ref()), 0U);
  EXPECT_EQ(even.statistics().used_bytes, even.capacity());
  EXPECT_EQ(odd.statistics().needed_bytes, SIZE_MAX);
}

TEST_F(Arena, KernelsOnSeveralStreamsShareIt)
{
  const arena memory{256 * mib};
  std::vector<std::pair<stream_owner, device_array<block>>> lanes;
  while (lanes.size() < 8)
  {
    lanes.emplace_back(make_stream(), 20000);
  }
  for (std::size_t lane = 0; lane < lanes.size(); ++lane)
  {
    fill(lanes[lane].first.get(), lanes[lane].second, memory.ref(), {12}, lane);
  }
  for (const auto& [own, table] : lanes)
  {
    EXPECT_EQ(count_served(own.get(), table), table.size());
    EXPECT_EQ(count_damaged(own.get(), table), 0U);
  }
}

TEST_F(Arena, IsMadeResetAndDestroyedInStreamOrder)
{
  const device_array<block> table{1024};
  {
    const arena warm_up{64 * kib, stream};
    fill(stream, table, warm_up.ref(), {});
  }
  check(cudaStreamSynchronize(stream));

  gate shut{stream};
  {
    const arena memory{64 * kib, stream};
    for (int round = 0; round < 3; ++round)
    {
      check(cudaMemsetAsync(static_cast<void*>(table.get()), 0, table.size() * sizeof(block), stream));
      memory.reset(stream);
      fill(stream, table, memory.ref(), {0, 64});
    }
  }
  EXPECT_TRUE(shut.is_shut());
  shut.open();
  EXPECT_EQ(count_served(stream, table), table.size());
}

TEST_F(Arena, ResetIsCapturedAndEveryReplayStartsEmpty)
{
  const arena memory{64 * kib};
  const device_array<block> table{1024};
  const graph step{stream, [&] {
                     check(cudaMemsetAsync(static_cast<void*>(table.get()), 0, table.size() * sizeof(block), stream));
                     memory.reset(stream);
                     fill(stream, table, memory.ref(), {0, 64});
                   }};
  for (int replay = 0; replay < 3; ++replay)
  {
    step.launch(stream);
  }
  EXPECT_EQ(count_served(stream, table), table.size());
  EXPECT_EQ(memory.statistics(stream).needed_bytes, 64 * kib);
}

unsigned count_sound_sub_arenas(cudaStream_t stream, unsigned threads, arena_ref parent)
{
  return count_threads(stream, threads, [=] __device__(unsigned thread) {
    __shared__ char shared[256][64]; // NOLINT(modernize-avoid-c-arrays)
    cuda::mr::sub_arena near{shared[threadIdx.x], 64};
    cuda::mr::sub_arena own{parent, kib};
    const block small = block::filled(near.ref(), {40, 8}, thread);
    const block kept  = block::filled(own.ref(), {100, 8}, thread);
    bool sound        = true;
    for (unsigned round = 0; round < 20; ++round)
    {
      const auto mark     = own.mark();
      const block scratch = block::filled(own.ref(), {800, 64}, round);
      sound               = sound && scratch.address != nullptr && scratch.is_intact();
      own.rewind(mark);
    }
    return sound && kept.is_intact() && small.address != nullptr && small.is_intact();
  });
}

TEST_F(Arena, EachThreadRewindsItsOwnSubArena)
{
  const arena memory{50000 * kib};
  EXPECT_EQ(count_sound_sub_arenas(stream, 50000, memory.ref()), 50000U);
}

} // namespace
} // namespace test
