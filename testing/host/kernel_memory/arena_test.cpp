// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The model's device memory is the host's, so threads stand in for kernels.

#include "fake_device_test.h"
#include "support/allocators.h"
#include "support/blocks.h"
#include "support/threads.h"

#include <cuda/arena>

#include <array>

namespace test
{
namespace
{

using cuda::mr::arena;
using cuda::mr::sub_arena;

class Arena : public FakeDeviceTest
{};

class PoolBackend final : public backend
{
public:
  explicit PoolBackend(int device)
      : pool(device)
  {}

  void* allocate(std::size_t bytes, std::optional<cudaStream_t> stream) override
  {
    return pool.allocate(stream.value_or(nullptr), bytes);
  }

  void deallocate(void* address, std::size_t bytes, std::optional<cudaStream_t> stream) override
  {
    pool.deallocate(stream.value_or(nullptr), address, bytes);
  }

  cuda::mr::stream_pool pool;
};

// Four threads ask for the same blocks in every call. Gives how many were refused.
std::size_t fill(cuda::mr::arena_ref ref)
{
  std::array<std::vector<block>, 4> made;
  on_threads(4, [&](int thread) {
    for (std::uint64_t index = 0; index < 2000; ++index)
    {
      const std::uint64_t seed = 4 * index + static_cast<std::uint64_t>(thread);
      made[static_cast<std::size_t>(thread)].push_back(block::filled(ref, mixed_shape(seed, 11), seed));
    }
  });
  std::size_t refused = 0;
  for (const auto& blocks : made)
  {
    EXPECT_TRUE(std::all_of(blocks.begin(), blocks.end(), [](const block& each) { return each.is_intact(); }));
    refused += static_cast<std::size_t>(
      std::count_if(blocks.begin(), blocks.end(), [](const block& each) { return each.address == nullptr; }));
  }
  return refused;
}

TEST_F(Arena, WhatAFailedRoundNeededIsExactlyEnough)
{
  const arena small{64 * kib};
  EXPECT_GT(fill(small.ref()), 0U);
  const auto failed = small.statistics(stream);
  EXPECT_EQ(failed.needed_bytes, failed.used_bytes + failed.refused_bytes);

  const arena enough{failed.needed_bytes};
  EXPECT_EQ(fill(enough.ref()), 0U);
  EXPECT_EQ(enough.statistics().peak_bytes, failed.needed_bytes);
  EXPECT_EQ(fill(arena{failed.needed_bytes - 16}.ref()), 1U);
}

TEST_F(Arena, RequestsThatDoNotFitTakeNothingFromThoseThatDo)
{
  // Each large request takes `top` past the capacity, and must put it back.
  constexpr std::size_t rounds = 30000;
  const arena memory{(3 * rounds + 1) * 16};
  const auto ref = memory.ref();
  ASSERT_NE(ref.try_allocate(1), nullptr);
  std::atomic<std::size_t> wrong{0};
  on_threads(3, [&](int /*thread*/) {
    for (std::size_t round = 0; round < rounds; ++round)
    {
      wrong += ref.try_allocate(memory.capacity() - 16 * round) != nullptr ? 1 : 0;
      wrong += ref.try_allocate(16) == nullptr ? 1 : 0;
    }
  });
  EXPECT_EQ(wrong, 0U);
  EXPECT_EQ(memory.statistics().used_bytes, memory.capacity());
}

TEST_F(Arena, OverflowingSizesAndBadAlignmentsCountAsFull)
{
  const arena memory{kib};
  const auto ref = memory.ref();
  for (const std::size_t bytes : {SIZE_MAX, SIZE_MAX - 15, SIZE_MAX / 2 + 1, SIZE_MAX / 4, kib + 1})
  {
    EXPECT_EQ(ref.try_allocate(bytes), nullptr) << bytes;
  }
  for (const std::size_t alignment : {std::size_t{0}, std::size_t{24}, SIZE_MAX / 2 + 1, SIZE_MAX})
  {
    EXPECT_EQ(ref.try_allocate(1, alignment), nullptr) << alignment;
  }
  EXPECT_NE(ref.try_allocate(kib), nullptr);
  EXPECT_EQ(memory.statistics().needed_bytes, SIZE_MAX);
  EXPECT_EQ(memory.statistics().refused_bytes, SIZE_MAX);
  EXPECT_THAT(refusal_of([] { return arena{SIZE_MAX}; }), HasSubstr("the most is 4 TiB"));
  EXPECT_THAT(refusal_of([] { return arena{2 * device_bytes}; }), HasSubstr("cannot allocate 2.0 GiB"));
}

TEST_F(Arena, ResetFreesEverythingWithoutAWaitAndKeepsThePeaks)
{
  const arena memory{kib, stream};
  void* const first = memory.ref().allocate(1000);
  EXPECT_EQ(memory.ref().try_allocate(100), nullptr);
  memory.reset(stream);
  EXPECT_EQ(memory.ref().allocate(0), first);
  EXPECT_NE(memory.ref().allocate(0), first);
  EXPECT_EQ(device.waits, 0);

  const auto after = memory.statistics(stream);
  EXPECT_EQ(after.used_bytes, 32U);
  EXPECT_EQ(after.refused_bytes, 0U);
  EXPECT_EQ(after.peak_bytes, 1008U);
  EXPECT_EQ(after.needed_bytes, 1008U + 112);
  memory.reset_with_peaks(stream);
  EXPECT_EQ(memory.statistics().needed_bytes, 0U);
}

TEST_F(Arena, TakesStorageFromAnyStreamOrderedSourceAndGivesItBack)
{
  PoolBackend source{device.number};
  stream_first_resource by_reference{&source};
  {
    std::vector<arena> arenas;
    arenas.emplace_back(kib, stream, source.pool);
    arenas.emplace_back(kib, stream, &source.pool);
    arenas.emplace_back(kib, stream, by_reference);
    arenas.emplace_back(kib, stream, stream_last_resource{&source});
    arenas.emplace_back(kib, stream, fancy_allocator{&source});
    for (const arena& each : arenas)
    {
      EXPECT_NE(block::filled(each.ref(), {kib, 16}, 1).address, nullptr);
      EXPECT_EQ(each.ref().try_allocate(1), nullptr);
    }
    EXPECT_GT(source.pool.statistics().in_use_bytes, 5 * kib);
  }
  EXPECT_EQ(by_reference.last_alignment, 256U);
  EXPECT_EQ(source.pool.statistics().in_use_bytes, 0U);
  EXPECT_EQ(device.waits, 0);
  EXPECT_THROW((arena{kib, stream, static_cast<cuda::mr::stream_pool*>(nullptr)}), std::invalid_argument);
}

TEST_F(Arena, LeavesCapturesValidAndRefusesToWaitInOne)
{
  gpu.begin_capture(stream);
  {
    const arena memory{kib};
    memory.reset(stream);
    EXPECT_EQ(memory.statistics().capacity, kib);
    EXPECT_THAT(refusal_of<std::runtime_error>([&] { return memory.statistics(stream); }), HasSubstr("capturing"));
  }
  gpu.end_capture(stream);
}

TEST_F(Arena, AFailureAtAnyCallLosesNothing)
{
  const auto& pool = cuda::mr::default_stream_pool(device.number);
  for (long successes = 0;; ++successes)
  {
    gpu.fail_after(successes, cudaErrorUnknown);
    const std::string refusal = refusal_of<std::exception>([&] { return arena{kib}.statistics(); })
                                + refusal_of<std::exception>([&] { return arena{kib, stream}.statistics(stream); });
    const bool reached        = gpu.stop_failing();
    EXPECT_EQ(pool.statistics().in_use_bytes, 0U) << refusal;
    if (!reached)
    {
      break;
    }
  }
}

TEST_F(Arena, OutlivesAResetOfTheDeviceWithoutTouchingItsMemory)
{
  const arena memory{kib};
  gpu.reset(device);
  EXPECT_THROW(memory.reset(new_stream()), std::runtime_error);
  EXPECT_THROW(static_cast<void>(memory.statistics()), std::runtime_error);
}

TEST_F(Arena, SubArenaRewindsToItsMarks)
{
  const arena memory{4 * kib};
  sub_arena own{memory.ref(), kib};
  const block kept = block::filled(own.ref(), {100, 64}, 1);
  const auto mark  = own.mark();
  void* const next = own.allocate(500);
  EXPECT_EQ(own.try_allocate(500), nullptr);
  EXPECT_EQ(own.try_allocate(SIZE_MAX), nullptr);
  own.rewind(mark);
  EXPECT_EQ(block::filled(own.ref(), {500, 16}, 2).address, next);
  EXPECT_TRUE(kept.is_intact());
  EXPECT_EQ(memory.statistics().used_bytes, kib);
}

TEST_F(Arena, SubArenaStaysWithinBorrowedMemory)
{
  alignas(16) std::array<char, 64> memory{};
  sub_arena own{memory.data() + 1, 62};
  EXPECT_EQ(own.try_allocate(32), memory.data() + 16);
  EXPECT_EQ(own.try_allocate(1), nullptr);
  EXPECT_EQ((sub_arena{nullptr, kib}.try_allocate(0)), nullptr);
}

TEST_F(Arena, MisuseStopsWithAMessage)
{
  const arena memory{kib};
  const auto ref = memory.ref();
  EXPECT_DEATH(static_cast<void>(ref.allocate(2000)), "cannot allocate 2000 bytes .* an arena of 1024 bytes");

  void* const used = ref.allocate<true>(8);
  ref.deallocate<true>(used, 8);
  EXPECT_DEATH(ref.deallocate<true>(used, 8), "double free");
  EXPECT_DEATH(ref.deallocate<true>(&device, 8), "foreign free");
  EXPECT_DEATH(ref.deallocate<true>(static_cast<char*>(used) + 16, 8), "foreign free");
  memory.reset(stream);
  ref.deallocate<true>(ref.allocate<true>(8), 8);

  sub_arena own{ref, 64};
  const auto start = own.mark();
  void* const part = own.allocate(8);
  const auto later = own.mark();
  own.deallocate<true>(part, 8);
  EXPECT_DEATH(own.deallocate<true>(part, 8), "double free");
  EXPECT_DEATH(own.deallocate<true>(used, 8), "foreign free");
  own.rewind(start);
  EXPECT_DEATH(own.rewind(later), "cannot rewind");
}

} // namespace
} // namespace test
