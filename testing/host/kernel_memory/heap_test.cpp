// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The model's device memory is the host's, so threads stand in for kernels.

#include "fake_device_test.h"
#include "support/blocks.h"
#include "support/threads.h"

#include <cuda/heap>

#include <array>
#include <set>

namespace test
{
namespace
{

using cuda::mr::heap;

std::vector<block> fill(cuda::mr::heap_ref ref, std::size_t bytes)
{
  std::vector<block> made;
  while (made.emplace_back(block::filled(ref, {bytes, 16}, made.size())).address != nullptr)
  {
  }
  made.pop_back();
  return made;
}

bool free_all(cuda::mr::heap_ref ref, std::vector<block> blocks)
{
  return std::all_of(blocks.begin(), blocks.end(), [&](block& each) { return each.free_to(ref); });
}

// Nothing is in use, and all the pages have joined up again.
void expect_empty(const heap& memory)
{
  const auto now = memory.statistics();
  EXPECT_EQ(now.live_blocks + now.live_bytes + now.held_bytes + now.bad_frees, 0U);
  void* const whole = memory.ref().try_allocate(memory.capacity());
  EXPECT_NE(whole, nullptr);
  memory.ref().deallocate(whole, memory.capacity());
}

// Threads put new blocks in random places of one table, and free those that were there. Gives the refusals.
std::size_t churn(const heap& memory, std::size_t places, block_shape (*shape)(std::uint64_t))
{
  std::vector<std::atomic<block*>> table(places);
  std::atomic<std::size_t> damaged{0};
  const auto replace = [&](std::size_t place, block* fresh) {
    const std::unique_ptr<block> old{table[place].exchange(fresh, std::memory_order_acq_rel)};
    damaged.fetch_add(old && !old->free_to(memory.ref()) ? 1 : 0, std::memory_order_relaxed);
  };
  on_threads(6, [&](int thread) {
    for (auto seed = static_cast<std::uint64_t>(thread); seed < 60000; seed += 6)
    {
      replace(hashed(~seed) % places, new block{block::filled(memory.ref(), shape(seed), seed)});
    }
  });
  for (std::size_t place = 0; place < places; ++place)
  {
    replace(place, nullptr);
  }
  EXPECT_EQ(damaged, 0U);
  expect_empty(memory);
  return memory.statistics().refusals;
}

class Heap : public FakeDeviceTest
{};

TEST(HeapSizeClass, IsTheSmallestThatFitsAndKeepsTheSizesAlignment)
{
  using namespace cccl_async::heap_detail;
  for (unsigned bytes = 16; bytes <= 8192; bytes += 16)
  {
    const unsigned chosen = class_for(bytes);
    ASSERT_LT(chosen, size_count);
    EXPECT_GE(class_bytes(chosen), bytes);
    EXPECT_TRUE(chosen == 0 || class_bytes(chosen - 1) < bytes) << bytes;
    EXPECT_EQ(class_bytes(chosen) % (bytes & (0 - bytes)), 0U) << bytes;
  }
}

TEST_F(Heap, MemoryFreedInOneSizeServesEveryOther)
{
  const heap memory{mib};
  for (const std::size_t bytes : {std::size_t{16}, 64 * kib, std::size_t{512}, mib, 2 * kib})
  {
    const auto blocks = fill(memory.ref(), bytes);
    EXPECT_EQ(blocks.size(), mib / bytes);
    EXPECT_EQ(memory.statistics(stream).live_bytes, mib);
    EXPECT_TRUE(free_all(memory.ref(), blocks));
  }
  expect_empty(memory);
}

TEST_F(Heap, ThreadsFreeEachOthersBlocksAndNoneIsRefusedWhileThereIsRoom)
{
  EXPECT_EQ(churn(heap{8 * mib}, 2000, [](std::uint64_t seed) { return mixed_shape(seed, 13); }), 0U);
  EXPECT_EQ(churn(heap{512 * mib}, 2000, [](std::uint64_t seed) { return mixed_shape(seed, 14); }), 0U);
}

TEST_F(Heap, SlabsThatAreBuiltAndGivenUpAllTheTimeStaySound)
{
  EXPECT_EQ(churn(heap{256 * kib}, 3, [](std::uint64_t seed) { return block_shape{400 * (1 + hashed(seed) % 3), 8}; }),
            0U);
}

TEST_F(Heap, StaysSoundWhileItIsFull)
{
  EXPECT_GT(churn(heap{128 * kib}, 2000, [](std::uint64_t seed) { return mixed_shape(seed, 12); }), 0U);
}

// Only the heap orders one thread's use of a block before the next's, so ThreadSanitizer sees a missing acquire.
TEST_F(Heap, OrdersEachUseOfABlockBeforeTheNext)
{
  const heap memory{256 * kib};
  for (const bool keeps_the_slab : {false, true})
  {
    for (const std::size_t bytes : {kib, 4 * kib})
    {
      block keeper = keeps_the_slab ? block::filled(memory.ref(), {bytes, 16}, 0) : block{};
      on_threads(3, [&](int thread) {
        for (std::uint64_t round = 0; round < 3000; ++round)
        {
          const std::size_t own_bytes = keeps_the_slab ? bytes : bytes >> thread;
          EXPECT_TRUE(block::filled(memory.ref(), {own_bytes, 16}, round).free_to(memory.ref()));
        }
      });
      EXPECT_TRUE(keeper.free_to(memory.ref()));
    }
  }
  EXPECT_EQ(memory.statistics().refusals, 0U);
  expect_empty(memory);
}

TEST_F(Heap, ThreadsFillItToTheLastSlot)
{
  const heap memory{2 * mib};
  std::atomic<std::size_t> served{0};
  on_threads(6, [&](int /*thread*/) { served += fill(memory.ref(), 256).size(); });
  EXPECT_EQ(served, 2 * mib / 256);
}

// Such a heap has two shards, which each leave slots to the other.
TEST_F(Heap, ThreadsFillALargeOneToTheLastSlotAndRefillItsGaps)
{
  const heap memory{512 * mib};
  std::vector<void*> blocks(memory.capacity() / (8 * kib));
  for (const std::size_t kept : {std::size_t{3}, std::size_t{1000}, SIZE_MAX})
  {
    on_threads(6, [&](int thread) {
      for (auto index = static_cast<std::size_t>(thread); index < blocks.size(); index += 6)
      {
        blocks[index] = blocks[index] != nullptr ? blocks[index] : memory.ref().try_allocate(8 * kib);
      }
    });
    EXPECT_EQ(std::set<void*>(blocks.begin(), blocks.end()).size(), blocks.size());
    EXPECT_EQ(memory.statistics().live_bytes, memory.capacity());
    for (std::size_t index = 0; index < blocks.size(); ++index)
    {
      memory.ref().deallocate((index + 1) % kept != 0 ? std::exchange(blocks[index], nullptr) : nullptr, 0);
    }
  }
  EXPECT_EQ(memory.statistics().refusals, 0U);
  expect_empty(memory);
}

// Each block here begins a turn, and its free ends it.
TEST_F(Heap, ServesAfterItsTicketsHaveGoneRound)
{
  const heap memory{mib};
  for (unsigned turn = 0; turn < cccl_async::heap_detail::turn_period + 100; ++turn)
  {
    memory.ref().deallocate(memory.ref().allocate(kib), kib);
  }
  EXPECT_EQ(memory.statistics().held_bytes, 0U);
  EXPECT_EQ(fill(memory.ref(), kib).size(), 1024U);
}

TEST_F(Heap, FreeOfASlotThatWasNeverDealtOutIsIgnored)
{
  const heap memory{mib};
  auto* const first = static_cast<char*>(memory.ref().allocate(48));
  memory.ref().deallocate<false>(first + 48, 48);
  EXPECT_EQ(memory.statistics().bad_frees, 1U);
  EXPECT_EQ(memory.statistics().live_blocks, 1U);
}

TEST_F(Heap, RefusesOnlyAsManyLanesOfAGroupAsItLacksSlots)
{
  namespace detail = cccl_async::heap_detail;
  const detail::storage without_pages{0, mib};
  const detail::slab_class slabs{without_pages.state(), 0, 0};
  cccl_async::scatter random;
  slabs.add_spare(3 - 4); // Three slots are being freed, and a group of four looks for them.

  const detail::grant refused = slabs.reserve(4, random);
  EXPECT_EQ(refused.slab, detail::none);
  EXPECT_EQ(refused.count, 1U);
  EXPECT_EQ(slabs.reserve(3, random).count, 0U);
  EXPECT_EQ(slabs.spare(), 0);
}

TEST_F(Heap, ServesAfterFourBillionFrees)
{
  const cccl_async::heap_detail::storage memory{mib, mib};
  memory.state().head->page_frees = UINT32_MAX - 3000;
  for (int round = 0; round < 6000; ++round)
  {
    void* const block = allocate_block(memory.state(), 16, 16, false).address;
    ASSERT_NE(block, nullptr);
    ASSERT_EQ(free_block(memory.state(), block, 16), cccl_async::bad_free::none);
  }
}

TEST_F(Heap, FullOneLendsALargerSlotOrAPage)
{
  const heap memory{32 * kib};
  const auto ref = memory.ref();
  ASSERT_NE(ref.try_allocate(512), nullptr);
  ASSERT_NE(ref.try_allocate(22 * kib), nullptr);
  const auto lent = fill(ref, 16);
  EXPECT_EQ(lent.size(), 15U + 4);
  EXPECT_TRUE(free_all(ref, lent));
  EXPECT_EQ(memory.statistics().live_blocks, 2U);
}

TEST_F(Heap, AlignsToAnyPowerOfTwoAndKeepsNoPadding)
{
  const heap memory{64 * mib};
  for (std::size_t alignment = 1; alignment <= 32 * mib; alignment *= 2)
  {
    block first  = block::filled(memory.ref(), {3, 16}, 1);
    block second = block::filled(memory.ref(), {4000, alignment}, 2);
    EXPECT_NE(second.address, nullptr) << alignment;
    EXPECT_LE(memory.statistics().live_bytes, 16 + 8 * kib);
    EXPECT_TRUE(first.free_to(memory.ref()) && second.free_to(memory.ref())) << alignment;
  }
  expect_empty(memory);
}

TEST_F(Heap, OverflowingSizesAndBadAlignmentsCountAsFull)
{
  heap memory{mib, 2 * mib};
  for (const std::size_t bytes : {SIZE_MAX, SIZE_MAX - 15, SIZE_MAX / 4, std::size_t{1} << 41, 4 * gib + 16, 3 * mib})
  {
    EXPECT_EQ(memory.ref().try_allocate(bytes), nullptr) << bytes;
  }
  for (const std::size_t alignment : {std::size_t{0}, std::size_t{24}, SIZE_MAX / 2 + 1, std::size_t{1} << 50})
  {
    EXPECT_EQ(memory.ref().try_allocate(1, alignment), nullptr) << alignment;
  }
  EXPECT_EQ(memory.statistics().refusals, 10U);
  EXPECT_FALSE(memory.grow_if_refused(stream));
  expect_empty(memory);
  EXPECT_EQ(heap{0}.ref().try_allocate(1), nullptr);
}

TEST_F(Heap, SizesThatCannotBeHadAreErrors)
{
  EXPECT_THROW((heap{2, 1}), std::invalid_argument);
  EXPECT_THAT(refusal_of([] { return heap{SIZE_MAX}; }), HasSubstr("which has 1.0 GiB"));
  EXPECT_THAT(refusal_of([] { heap{mib}.reserve(mib + 1); }), HasSubstr("its maximum is 1048576"));
  EXPECT_EQ((heap{0, SIZE_MAX}.max_capacity()), device_bytes);
}

TEST_F(Heap, BadFreesStopADebugBuildAndHarmNoOther)
{
  const heap memory{mib};
  const auto ref = memory.ref();
  EXPECT_DEATH(static_cast<void>(ref.allocate(2 * mib)), "cannot allocate 2097152 bytes .* a heap of 1048576 bytes");
  for (const std::size_t bytes : {std::size_t{48}, 8 * kib})
  {
    block live        = block::filled(ref, {bytes, 16}, 1);
    void* const freed = ref.allocate(bytes);
    ref.deallocate<true>(freed, bytes);
    const auto expect_caught = [&](void* address, std::size_t length, const char* words) {
      EXPECT_DEATH(ref.deallocate<true>(address, length), words);
      ref.deallocate<false>(address, length);
    };
    expect_caught(freed, bytes, "double free");
    expect_caught(&device, bytes, "foreign free");
    expect_caught(live.address + 16, 8, "foreign free");
    expect_caught(live.address, bytes + 1, "smaller than that");
    EXPECT_EQ(memory.statistics().live_bytes, bytes);
    EXPECT_TRUE(live.free_to(ref));
  }
  EXPECT_EQ(memory.statistics().bad_frees, 8U);
  EXPECT_NE(ref.try_allocate(mib), nullptr);
}

// The parameter says whether the device can map to reserved addresses.
class HeapGrowth : public FakeDeviceTest, public ::testing::WithParamInterface<bool>
{
protected:
  HeapGrowth()
  {
    device.mapping_granule = GetParam() ? device.mapping_granule : 0;
  }

  void TearDown() override
  {
    EXPECT_EQ(device.used_bytes, 0U);
    EXPECT_EQ(gpu.reservations, 0);
    FakeDeviceTest::TearDown();
  }
};

TEST_P(HeapGrowth, KeepsBlocksAndRefsAndStopsAtTheMaximum)
{
  heap memory{0, 6 * mib};
  EXPECT_EQ(memory.grows_in_place(), GetParam());
  const auto ref = memory.ref();
  std::vector<block> all;
  for (std::size_t round = 0; round == 0 || memory.grow_if_refused(stream); ++round)
  {
    const auto more = fill(ref, round % 2 == 0 ? 4 * kib : 256);
    all.insert(all.end(), more.begin(), more.end());
    EXPECT_EQ(memory.statistics().live_bytes, memory.capacity());
  }
  EXPECT_EQ(ref.capacity(), 6 * mib);
  EXPECT_TRUE(free_all(ref, all));
  EXPECT_EQ(ref.try_allocate(6 * mib) != nullptr, GetParam());
}

TEST_P(HeapGrowth, MakesRoomForWhatWasRefusedInOneStep)
{
  heap memory{mib, 256 * mib};
  EXPECT_FALSE(memory.grow_if_refused(stream));
  EXPECT_EQ(memory.ref().try_allocate(20 * mib), nullptr);
  EXPECT_TRUE(memory.grow_if_refused(stream));
  EXPECT_FALSE(memory.grow_if_refused(stream));
  EXPECT_NE(memory.ref().try_allocate(20 * mib), nullptr);
  EXPECT_LT(device.used_bytes, 36 * mib);
}

TEST_P(HeapGrowth, ReachesTheMaximumInTheSmallestSteps)
{
  heap memory{0, 32 * mib};
  while (memory.capacity() < memory.max_capacity())
  {
    memory.reserve(memory.capacity() + 1);
  }
  const auto blocks = fill(memory.ref(), 32 * kib);
  EXPECT_EQ(blocks.size(), 1024U);
  EXPECT_TRUE(free_all(memory.ref(), blocks));
}

TEST_P(HeapGrowth, FullDeviceLeavesItAsItWas)
{
  heap memory{mib, device_bytes};
  const std::size_t capacity = memory.capacity();
  const std::size_t used     = device.used_bytes;
  for (const std::size_t bytes : {device_bytes, device_bytes - 6 * mib}) // The second leaves no room for the bitmaps.
  {
    EXPECT_THAT(refusal_of([&] { memory.reserve(bytes); }), HasSubstr("out of memory"));
    EXPECT_EQ(memory.capacity(), capacity);
    EXPECT_EQ(device.used_bytes, used);
  }
  expect_empty(memory);
}

TEST_P(HeapGrowth, SettlesForLessWhenTheDeviceCannotHoldAllThatWasRefused)
{
  heap memory{mib, SIZE_MAX};
  for (int request = 0; request < 500; ++request)
  {
    EXPECT_EQ(memory.ref().try_allocate(8 * mib), nullptr);
  }
  EXPECT_TRUE(memory.grow_if_refused(stream));
  EXPECT_FALSE(memory.grow_if_refused(stream));
  EXPECT_GT(memory.capacity(), device_bytes / 4);
}

TEST_P(HeapGrowth, SmallStartHasRoomForEverySize)
{
  const heap memory{1, 512 * mib};
  for (std::size_t bytes = 16; bytes <= 8 * kib; bytes += bytes / 8 + 16)
  {
    EXPECT_NE(memory.ref().try_allocate(bytes), nullptr) << bytes;
  }
}

TEST_P(HeapGrowth, AFailureAtAnyCallLeavesItSound)
{
  for (long successes = 0;; ++successes)
  {
    std::optional<heap> memory;
    gpu.fail_after(successes, cudaErrorUnknown);
    const std::string refusal = refusal_of<std::exception>([&] { memory.emplace(512 * kib, 4 * mib).reserve(mib); });
    if (!gpu.stop_failing())
    {
      break;
    }
    if (memory)
    {
      memory->reserve(2 * mib);
      const auto blocks = fill(memory->ref(), kib);
      EXPECT_EQ(blocks.size(), memory->capacity() / kib) << refusal;
      EXPECT_TRUE(free_all(memory->ref(), blocks));
    }
  }
}

TEST_P(HeapGrowth, LeavesAnotherStreamsCaptureValid)
{
  gpu.begin_capture(stream);
  {
    heap memory{mib, 8 * mib};
    memory.reserve(8 * mib);
    EXPECT_EQ(memory.statistics().capacity, 8 * mib);
    EXPECT_THROW(memory.grow_if_refused(stream), std::runtime_error);
    EXPECT_THROW((heap{device_bytes - 6 * mib, device_bytes}), std::bad_alloc);
  }
  gpu.end_capture(stream);
}

TEST_P(HeapGrowth, IsRefusedAfterAResetOfTheDevice)
{
  heap memory{mib, 8 * mib};
  gpu.reset(device);
  EXPECT_THROW(memory.reserve(4 * mib), std::runtime_error);
}

INSTANTIATE_TEST_SUITE_P(, HeapGrowth, ::testing::Bool(),
                         [](const auto& maps) { return maps.param ? "InPlace" : "ByChunks"; });

} // namespace
} // namespace test
