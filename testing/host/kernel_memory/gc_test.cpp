// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The model's device memory is the host's, so threads stand in for kernels.

#include "fake_device_test.h"
#include "support/object_graph.h"
#include "support/planned_graph.h"
#include "support/threads.h"

#include <future>
#include <numeric>

struct opaque
{
  void* hidden;
};

template <>
inline constexpr bool cuda::gc::has_no_pointers<opaque> = true;

namespace test
{
namespace
{

namespace gc = cuda::gc;

gc::heap::options stressed(bool stress = true)
{
  gc::heap::options chosen;
  chosen.max_roots = 4096;
  chosen.stress    = stress;
  return chosen;
}

std::size_t survivors(const gc::heap& memory)
{
  memory.ref().collect();
  return memory.statistics().live_objects;
}

cccl_async::gc_detail::state& state_of(const gc::heap& memory)
{
  return *cuda::std::bit_cast<cccl_async::gc_detail::state*>(memory.ref());
}

gc::root<graph_plan::table> build(gc::heap_ref heap, const graph_plan& plan)
{
  auto all = heap.make<graph_plan::table>(heap, plan.nodes);
  for (unsigned step = 0; step < 3 * plan.nodes; ++step)
  {
    plan.build(step / plan.nodes, heap, *all, step % plan.nodes);
  }
  return all;
}

class Gc : public FakeDeviceTest
{
protected:
  gc::heap memory{256 * kib, 256 * kib, stressed()};
  gc::heap_ref heap = memory.ref();
};

TEST_F(Gc, RootsAndMembersStartNullAndConvertToEachOther)
{
  gc::root<list_node> node;
  EXPECT_FALSE(node);
  node = heap.make<list_node>();
  EXPECT_TRUE(node && !node->next && node->next == nullptr);
  node->next                             = make_list(heap, 2);
  const gc::root<const list_node> second = node->next;
  EXPECT_TRUE(second == node->next && second != node);
  EXPECT_EQ(node->next->next->value, 1U);
  node = heap.make<list_node>(9U, node->next->next);
  EXPECT_EQ(survivors(memory), 3U);
  node = node->next->next;
  EXPECT_FALSE(node);
  EXPECT_EQ(survivors(memory), 2U);
}

TEST_F(Gc, CyclesAreCollectedAndStressOverwritesThem)
{
  auto ring        = make_list(heap, 2);
  ring->next->next = ring;
  EXPECT_EQ(survivors(memory), 2U);
  const list_node* const stale = ring.get();
  ring                         = nullptr;
  EXPECT_EQ(survivors(memory), 0U);
  EXPECT_EQ(stale->value, 0xDBDBDBDBDBDBDBDB);
  const auto after = memory.statistics(stream);
  EXPECT_EQ(after.freed_bytes, 64U);
  EXPECT_EQ(after.collections, 4U);
  EXPECT_GE(after.total_pause, after.longest_pause);
  EXPECT_GT(after.longest_pause.count(), 0);
}

TEST_F(Gc, InteriorPointersKeepObjectsAliveUnlessTheirHolderHasNoPointers)
{
  using large       = cuda::std::array<std::uint64_t, 3000>;
  const auto holder = heap.make<cuda::std::array<void*, 3000>>();
  const auto hider  = heap.make<opaque>();
  gc::root<std::uint64_t> part;
  {
    const auto small = make_list(heap, 2);
    const auto big   = heap.make<large>();
    const auto lost  = heap.make<int>();
    holder->back()   = &big->back();
    hider->hidden    = lost.get();
    part             = {small, &small->value};
    holder->front()  = reinterpret_cast<char*>(small.get()) + 23;
  }
  EXPECT_EQ(survivors(memory), 5U);
  holder->fill(nullptr);
  EXPECT_EQ(survivors(memory), 4U);
  EXPECT_EQ(*part, 2U);
}

TEST_F(Gc, HostRootOutlivesEveryOtherRootAndTheHeapsHandle)
{
  auto kept    = std::make_unique<gc::host_root<list_node>>(memory);
  *kept->get() = make_list(heap, 5);
  const gc::host_root<int> other{memory};
  EXPECT_EQ(survivors(memory), 5U);
  EXPECT_EQ(kept->address()->value, 5U);
  kept = nullptr;
  EXPECT_EQ(survivors(memory), 0U);
  memory       = gc::heap{0, 0, stressed()};
  *other.get() = heap.make<int>(7);
  EXPECT_EQ(*other.address(), 7);
}

TEST_F(Gc, WhatSurvivesRandomChangesOnSeveralThreadsIsWhatTheModelReaches)
{
  constexpr unsigned threads = 4;
  for (const bool stress : {true, false})
  {
    const gc::heap own{64 * kib, 64 * kib, stressed(stress)};
    const gc::host_root<collected_ends> ends{own};
    *ends.get() = own.ref().make<collected_ends>(own.ref(), threads * graph_variables);
    graph_model model{threads};
    for (std::uint64_t seed = 0; seed < 300; seed += 100)
    {
      const unsigned steps = stress ? 100 : 4000;
      std::vector<std::uint64_t> sums(threads);
      on_threads(threads, [&](int index) {
        const auto thread = static_cast<unsigned>(index);
        sums[thread]      = change_collected_graph(own.ref(), *ends.get(), thread, seed, steps);
      });
      EXPECT_EQ(sums, model.change(seed, steps));
      EXPECT_EQ(survivors(own), model.reachable() + 2);
    }
    EXPECT_GT(own.statistics().collections, 9U);
  }
}

// So few threads leave even a wide front to the host, unless they pass for many. It then overflows the queues.
TEST_F(Gc, WhatSurvivesOfWideAndNarrowGraphsIsWhatTheModelReaches)
{
  for (const unsigned chains : {0U, 1U, 7U})
  {
    const gc::heap own{8 * mib, 8 * mib, stressed(false)};
    state_of(own).small_objects.capacity = 1000;
    state_of(own).large_pieces.capacity  = 8;
    const graph_plan plan{50000, chains, chains};
    const auto all      = build(own.ref(), plan);
    state_of(own).hands = 1000;
    on_threads(3, [&](int /*thread*/) { own.ref().collect(); });
    EXPECT_EQ(own.statistics().live_objects, plan.reachable()) << chains;
    state_of(own).hands = 0;
    const auto requests = state_of(own).requests;
    EXPECT_EQ(survivors(own), plan.reachable()) << chains;
    EXPECT_GT(state_of(own).requests, requests) << chains;
  }
}

TEST_F(Gc, WhatAFullQueueDropsIsFoundAgain)
{
  const gc::heap own{mib, mib, stressed(false)};
  const auto lists = own.ref().make<cuda::std::array<gc::member<list_node>, 4000>>();
  for (gc::member<list_node>& each : *lists)
  {
    each = make_list(own.ref(), 3);
  }
  state_of(own).small_objects.capacity = 1000;
  state_of(own).hands                  = 1000;
  EXPECT_EQ(survivors(own), 12001U);
}

// A quarter of each slab is free, so there is room for nodes and for nothing else.
TEST_F(Gc, RefusalsOfOneKindOfObjectCostOtherKindsNothing)
{
  const gc::heap own{256 * kib, 256 * kib, stressed(false)};
  gc::root<list_node> kept;
  while (auto made = own.ref().try_make<list_node>(0U, kept))
  {
    kept = made;
  }
  unsigned passed = 0;
  for (gc::root<list_node> node = kept; node && node->next; node = node->next)
  {
    if (++passed % 3 == 0)
    {
      node->next = node->next->next;
    }
  }
  std::atomic<int> refused{0};
  std::atomic<int> finished{0};
  on_threads(5, [&](int thread) {
    for (int round = 0; thread == 0 ? finished < 4 : round < 50000; ++round)
    {
      if (thread == 0)
      {
        static_cast<void>(own.ref().try_make<int>());
      }
      refused += thread != 0 && !own.ref().try_make<list_node>() ? 1 : 0;
    }
    ++finished;
  });
  EXPECT_EQ(refused, 0);
}

TEST_F(Gc, HostRootsOfSeveralPagesAllKeepTheirObjects)
{
  const gc::heap own{mib, mib, stressed(false)};
  std::deque<gc::host_root<int>> kept;
  for (int index = 0; index < 9000; ++index)
  {
    *kept.emplace_back(own).get() = own.ref().make<int>(index);
  }
  EXPECT_EQ(survivors(own), 9000U);
}

TEST_F(Gc, CollectionWaitsForAThreadThatIsInsideTheGate)
{
  namespace detail = cccl_async::gc_detail;
  std::future<void> collection;
  detail::inside_gate(state_of(memory), [&] {
    collection = std::async(std::launch::async, [&] { heap.collect(); });
    EXPECT_EQ(collection.wait_for(std::chrono::milliseconds{200}), std::future_status::timeout);
  });
  collection.get();
  EXPECT_EQ(memory.statistics().collections, 1U);
}

TEST_F(Gc, ThreadsHandObjectsToEachOtherThroughOneMember)
{
  const gc::heap own{32 * kib, 32 * kib, stressed(false)};
  const auto shared = own.ref().make<list_node>(0U, make_list(own.ref(), 3));
  on_threads(4, [&](int /*thread*/) {
    for (int round = 0; round < 1500; ++round)
    {
      ASSERT_TRUE(is_list_of(shared->next, 3));
      shared->next = make_list(own.ref(), 3);
    }
  });
  EXPECT_EQ(survivors(own), 4U);
}

TEST_F(Gc, ArraysOfValuesReferencesAndArraysChangeAsADequeDoes)
{
  std::deque<unsigned> model;
  constexpr unsigned steps = 150;
  for (unsigned step = 0; step < steps; ++step)
  {
    const std::uint64_t random = hashed(hashed(1) + step);
    const auto place           = model.begin() + static_cast<std::ptrdiff_t>((random >> 8) % (model.size() + 1));
    const std::uint64_t kind   = model.size() < 2 ? 0 : random % 8;
    if (kind < 5)
    {
      model.insert(std::array{model.end(), model.begin(), place}[kind / 2], step);
    }
    else if (kind != 5 || place != model.end())
    {
      model.erase(std::array{place, model.begin(), model.end() - 1}[kind - 5]);
    }
  }
  std::uint64_t sum = 0;
  EXPECT_TRUE(arrays_agree(heap, 1, steps, sum));
  EXPECT_EQ(sum, std::accumulate(model.begin(), model.end(), std::uint64_t{0},
                                 [](std::uint64_t before, unsigned value) { return before * 31 + value; }));
  EXPECT_EQ(survivors(memory), 0U);
}

TEST_F(Gc, ArrayLetsGoOfWhatItErasesAndMayTakeItsOwnElements)
{
  const auto boxes = heap.make<gc::array<gc::member<int>>>(heap, 1U, heap.make<int>(5));
  for (int round = 0; round < 20; ++round)
  {
    boxes->push_back(boxes->front());
  }
  EXPECT_EQ(*boxes->back().address(), 5);
  boxes->push_front(heap.make<int>(1));
  boxes->push_back(heap.make<int>(2));
  boxes->insert(boxes->begin() + 3, heap.make<int>(3));
  EXPECT_EQ(survivors(memory), 6U);
  boxes->erase(boxes->begin() + 3);
  boxes->pop_front();
  boxes->resize(boxes->size() - 1);
  EXPECT_EQ(survivors(memory), 3U);

  const auto grid  = heap.make<gc::md_array<gc::member<int>, 3>>(heap, 2, 3, 4);
  (*grid)(1, 1, 2) = boxes[0];
  boxes->clear();
  EXPECT_EQ(*grid->data()[18].address(), 5);
  EXPECT_EQ(survivors(memory), 5U);
}

TEST_F(Gc, TryReserveRefusesWhatDoesNotFitAndKeepsTheElements)
{
  struct holder
  {
    int first;
    gc::array<int> values;
  };
  const auto made = heap.make<holder>(1, heap);
  made->values.push_back(7);
  EXPECT_FALSE(made->values.try_reserve(mib));
  EXPECT_FALSE(made->values.try_reserve(SIZE_MAX));
  ASSERT_TRUE(made->values.try_reserve(1000));
  const int* const storage = made->values.data();
  made->values.resize(1000, 8);
  EXPECT_EQ(made->values.data(), storage);
  EXPECT_EQ(made->values.front(), 7);
  made->values.clear();
  EXPECT_GE(made->values.capacity(), 1000U);
}

TEST_F(Gc, SwappedMembersAndAnIndexedArrayStayAlive)
{
  const auto left  = make_list(heap, 3);
  const auto right = make_list(heap, 2);
  swap(left->next, right->next);
  EXPECT_EQ(survivors(memory), 5U);
  EXPECT_TRUE(is_list_of(left->next, 1) && is_list_of(right->next, 2));

  const auto box                     = heap.make<gc::member<gc::array<int>>>(heap.make<gc::array<int>>(heap, 1U, 5));
  const auto read_after_a_collection = [&](const int& element) {
    *box = nullptr;
    heap.collect();
    return element;
  };
  EXPECT_EQ(read_after_a_collection((*box)[0]), 5);
}

TEST_F(Gc, ResetHostRootLetsGo)
{
  const gc::host_root<list_node> kept{memory};
  *kept.get() = make_list(heap, 5);
  kept.reset();
  EXPECT_EQ(kept.address(), nullptr);
  EXPECT_EQ(survivors(memory), 0U);
}

// The parameter says whether the device can map to reserved addresses.
class GcGrowth : public FakeDeviceTest, public ::testing::WithParamInterface<bool>
{
protected:
  GcGrowth()
  {
    device.mapping_granule                  = GetParam() ? device.mapping_granule : 0;
    ::testing::GTEST_FLAG(death_test_style) = "threadsafe";
  }

  void TearDown() override
  {
    EXPECT_EQ(device.used_bytes, 0U);
    EXPECT_EQ(device.registrations, 0);
    FakeDeviceTest::TearDown();
  }
};

using page = cuda::std::array<gc::member<list_node>, 256>;

// Gives how many it made before one was refused, and keeps them in `last`.
std::size_t fill_with_pages(gc::heap_ref heap, gc::root<cuda::std::array<void*, 512>>& last)
{
  for (std::size_t count = 0;; ++count)
  {
    auto next = heap.try_make<cuda::std::array<void*, 512>>();
    if (!next)
    {
      return count;
    }
    next->back() = last.get();
    last         = std::move(next);
  }
}

TEST_P(GcGrowth, GrowsToItsMaximumThenRefusesAndRecovers)
{
  const gc::heap memory{0, 4 * mib, stressed(false)};
  std::array<gc::root<cuda::std::array<void*, 512>>, 3> kept;
  std::atomic<std::size_t> made{0};
  on_threads(3, [&](int thread) { made += fill_with_pages(memory.ref(), kept[static_cast<std::size_t>(thread)]); });
  EXPECT_EQ(made, 1024U);
  EXPECT_EQ(memory.statistics().capacity, 4 * mib);
  EXPECT_FALSE(memory.ref().try_make<int>());
  kept = {};
  EXPECT_TRUE(is_list_of(make_list(memory.ref(), 100), 100));
}

TEST_P(GcGrowth, GrowsBesideAThreadThatDoesNothingButCollect)
{
  const gc::heap memory{0, 4 * mib, stressed(false)};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{60};
  std::atomic<std::size_t> made{0};
  gc::root<cuda::std::array<void*, 512>> kept;
  on_threads(2, [&](int thread) {
    if (thread == 0)
    {
      made = fill_with_pages(memory.ref(), kept);
    }
    while (made == 0 && std::chrono::steady_clock::now() < deadline)
    {
      memory.ref().collect();
    }
  });
  EXPECT_EQ(made, 1024U);
  EXPECT_LT(std::chrono::steady_clock::now(), deadline);
}

TEST_P(GcGrowth, DoesNotGrowForGarbageButDoesForALargeObject)
{
  const gc::heap memory{1, 8 * mib, stressed(false)};
  const std::size_t initial = memory.statistics().capacity;
  for (int round = 0; round < 1000; ++round)
  {
    ASSERT_TRUE(memory.ref().try_make<page>());
  }
  EXPECT_EQ(memory.statistics().capacity, initial);
  EXPECT_EQ(memory.ref().make<gc::array<char>>(memory.ref(), 3 * mib)->size(), 3 * mib);
}

TEST_P(GcGrowth, MakePastTheMaximumStopsWithAMessage)
{
  const gc::heap memory{mib, 2 * mib, stressed(false)};
  EXPECT_DEATH(static_cast<void>(memory.ref().make<gc::array<int>>(memory.ref(), mib)),
               "cannot make an object of 4194304 bytes in a collected heap of 1048576 bytes, whose maximum is 2097152");
  EXPECT_DEATH(std::vector<gc::root<int>>(5000, memory.ref().make<int>()), "run out of its 4096 roots");
}

TEST_P(GcGrowth, MemberOutsideTheHeapOfItsObjectStopsWithAMessage)
{
  const gc::heap memory{mib, mib, stressed(false)};
  const gc::heap other{mib, mib, stressed(false)};
  const auto list = make_list(memory.ref(), 2);
  EXPECT_DEATH(list_node{}.next = list, "is not in an object of the heap that it points into");
  EXPECT_DEATH(list->next = make_list(other.ref(), 1), "is not in an object of the heap that it points into");
}

// The large object needs more than the growth that was under way.
TEST_P(GcGrowth, HostThatFailsAtAnyCallLosesNothing)
{
  long successes = 0;
  for (bool has_failed = true; has_failed; ++successes)
  {
    const gc::heap memory{mib, 4 * mib, stressed(false)};
    const auto list = make_list(memory.ref(), 10);
    gc::root<cuda::std::array<void*, 512>> kept;
    gpu.fail_after(successes, cudaErrorUnknown);
    const std::size_t made = fill_with_pages(memory.ref(), kept);
    has_failed             = gpu.stop_failing();
    EXPECT_EQ(memory.take_exception() != nullptr, memory.statistics().failed_calls != 0);
    const auto large = memory.ref().try_make<cuda::std::array<char, 2 * mib>>();
    EXPECT_TRUE(large || made > 510) << successes;
    EXPECT_EQ(made + fill_with_pages(memory.ref(), kept), large ? 510U : 1022U);
    EXPECT_TRUE(is_list_of(list, 10));
  }
  EXPECT_GT(successes, 3);
}

TEST_P(GcGrowth, FullDeviceDoesNotWaitForTheKernelThatAsked)
{
  const gc::heap growing{2 * mib, 64 * mib, stressed(false)};
  use_once(cuda::mr::default_stream_pool(device.number), stream, mib);
  device.total_bytes = device.used_bytes;
  const int waits    = device.waits;
  EXPECT_FALSE((growing.ref().try_make<cuda::std::array<char, 8 * mib>>()));
  EXPECT_EQ(device.waits, waits);
  device.total_bytes = device_bytes;
  EXPECT_TRUE((growing.ref().try_make<cuda::std::array<char, 8 * mib>>()));
  EXPECT_EQ(cuda::mr::default_stream_pool(device.number).trim(), mib);
}

// The model's mutex holds the server up in the middle of a growth.
TEST_P(GcGrowth, HostThatDoesNotAnswerGivesNullAndIsUsedAgainLater)
{
  auto chosen     = stressed(false);
  chosen.deadline = std::chrono::milliseconds{400};
  const gc::heap memory{1, 2 * mib, chosen};
  const auto list = make_list(memory.ref(), 10);
  gc::root<cuda::std::array<void*, 512>> kept;
  std::size_t made = 0;
  {
    const std::scoped_lock stall{gpu.mutex};
    for (int round = 0; round < 1000; ++round)
    {
      made += fill_with_pages(memory.ref(), kept);
    }
  }
  EXPECT_EQ(made, 126U);
  for (const auto end = std::chrono::steady_clock::now() + std::chrono::seconds{20};
       made < 510 && std::chrono::steady_clock::now() < end;)
  {
    made += fill_with_pages(memory.ref(), kept);
  }
  EXPECT_EQ(made, 510U);
  EXPECT_TRUE(is_list_of(list, 10));
}

TEST_P(GcGrowth, LongChainIsMarkedWithoutAHostThatDoesNotAnswer)
{
  auto chosen     = stressed(false);
  chosen.deadline = std::chrono::milliseconds{400};
  const gc::heap memory{8 * mib, 32 * mib, chosen};
  const graph_plan plan{50000, 2, 5};
  const auto all = build(memory.ref(), plan);
  const std::scoped_lock stall{gpu.mutex};
  EXPECT_FALSE((memory.ref().try_make<cuda::std::array<char, 16 * mib>>()));
  const std::size_t failed = state_of(memory).failed_calls;
  memory.ref().collect();
  EXPECT_EQ(state_of(memory).last.live_objects, plan.reachable());
  EXPECT_GT(state_of(memory).failed_calls, failed);
}

INSTANTIATE_TEST_SUITE_P(, GcGrowth, ::testing::Bool(),
                         [](const auto& maps) { return maps.param ? "InPlace" : "ByChunks"; });

} // namespace
} // namespace test
