// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Built without NDEBUG.

#include "../support/runtime_spy.h"
#include "kernels.cuh"
#include "support/object_graph.h"
#include "support/planned_graph.h"

namespace test
{

namespace gc = cuda::gc;

namespace
{

using Gc         = GpuTest;
using node_table = gc::array<gc::member<list_node>>;

gc::heap::options stressed(bool stress = true)
{
  gc::heap::options chosen;
  chosen.stress = stress;
  return chosen;
}

std::size_t survivors(cudaStream_t stream, const gc::heap& memory)
{
  memory.collect(stream);
  return memory.statistics(stream).live_objects;
}

template <class Array>
void make_array(cudaStream_t stream, gc::heap_ref heap, gc::member<Array>* to, std::size_t size)
{
  launch(stream, 1, [=] __device__(unsigned /*thread*/) { *to = heap.make<Array>(heap, size); });
}

void change_graphs(cudaStream_t stream, const device_array<std::uint64_t>& sums, gc::heap_ref heap,
                   gc::member<collected_ends>* ends, std::uint64_t seed, unsigned steps)
{
  launch(stream, sums.size(), [=, to = sums.get()] __device__(unsigned thread) {
    to[thread] = change_collected_graph(heap, *ends, thread, seed, steps);
  });
}

TEST_F(Gc, WhatSurvivesRandomChangesInDivergentLanesIsWhatTheModelReaches)
{
  for (const bool stress : {true, false})
  {
    const unsigned threads = stress ? 300 : 4000;
    const unsigned steps   = stress ? 60 : 300;
    const gc::heap memory{0, 16 * mib, stressed(stress)};
    const gc::host_root<collected_ends> ends{memory};
    make_array(stream, memory.ref(), ends.get(), std::size_t{threads} * graph_variables);
    const device_array<std::uint64_t> sums{threads};
    graph_model model{threads};
    for (std::uint64_t seed = 0; seed < 30000; seed += 10000)
    {
      change_graphs(stream, sums, memory.ref(), ends.get(), seed, steps);
      EXPECT_TRUE(sums.read() == model.change(seed, steps));
      EXPECT_EQ(survivors(stream, memory), model.reachable() + 2);
    }
    EXPECT_GT(memory.statistics().collections, 9U);
  }
}

void build(cudaStream_t stream, gc::heap_ref heap, gc::member<graph_plan::table>* table, graph_plan plan)
{
  make_array(stream, heap, table, plan.nodes);
  check(cudaStreamSynchronize(stream)); // Growth by chunks cannot get past a first launch.
  for (unsigned step = 0; step < 3; ++step)
  {
    launch(stream, plan.nodes, [=] __device__(unsigned node) {
      const gc::root<graph_plan::table> all = *table;
      plan.build(step, heap, *all, node);
    });
  }
  check(cudaStreamSynchronize(stream));
}

void collect_in_one_thread(cudaStream_t stream, gc::heap_ref heap)
{
  launch(stream, 1, [=] __device__(unsigned /*thread*/) { heap.collect(); });
  check(cudaStreamSynchronize(stream)); // Other waits may keep a kernel of helpers from being launched.
}

// The wide front overflows the queue, and the narrow ones go to the host in several parts.
TEST_F(Gc, WhatSurvivesOfWideAndNarrowGraphsIsWhatTheModelReaches)
{
  for (const graph_plan plan : {graph_plan{8000000, 0, 1}, {2000000, 1, 2}, {2000000, 40, 3}, {2000000, 3000, 4}})
  {
    const gc::heap memory{mib, 2 * gib};
    const gc::host_root<graph_plan::table> table{memory};
    build(stream, memory.ref(), table.get(), plan);
    const std::size_t expected = plan.reachable();
    EXPECT_EQ(survivors(stream, memory), expected) << plan.chains;
    collect_in_one_thread(stream, memory.ref());
    EXPECT_EQ(memory.statistics().live_objects, expected) << plan.chains;
  }
}

TEST_F(Gc, ThreadThatCollectsAloneIsSentHelpersAndDoesWithoutIfTheirLaunchFails)
{
  const graph_plan plan{100000, 0, 7};
  const gc::heap memory{32 * mib};
  const gc::host_root<graph_plan::table> table{memory};
  build(stream, memory.ref(), table.get(), plan);
  runtime_spy spy;
  spy.launch_to_fail = 2;
  for (const int launches : {2, 4})
  {
    collect_in_one_thread(stream, memory.ref());
    EXPECT_EQ(memory.statistics().live_objects, plan.reachable());
    EXPECT_EQ(spy.launches, launches);
  }
}

// Lanes of such a block have the same threadIdx.x.
__global__ void make_in_a_column(gc::heap_ref heap)
{
  const auto list = make_list(heap, 20);
}

TEST_F(Gc, ShapeOfABlockDoesNotEnlargeTheTableOfRoots)
{
  const gc::heap memory{mib};
  make_in_a_column<<<1, dim3{1, 32}, 0, stream>>>(memory.ref());
  unsigned limit = 0;
  check(cudaStreamSynchronize(stream));
  check(cudaMemcpy(&limit, &cuda::std::bit_cast<cccl_async::gc_detail::state*>(memory.ref())->root_limit, sizeof(limit),
                   cudaMemcpyDeviceToHost));
  EXPECT_EQ(limit, 1024U);
}

bool grows_by_chunks()
{
  runtime_spy spy;
  spy.hides_address_reservation = true;
  const gc::heap memory{mib, 512 * mib};
  const gc::host_root<graph_plan::table> table{memory};
  const graph_plan plan{1000000, 5, 6};
  const int allocations = spy.allocations;
  build(nullptr, memory.ref(), table.get(), plan);
  memory.collect(cudaStreamLegacy);
  return memory.statistics().live_objects == plan.reachable() && spy.allocations >= allocations + 3;
}

TEST_F(Gc, GrowsByChunksWhereAddressesCannotBeReserved)
{
  expect_in_new_process(grows_by_chunks);
}

// In each round some threads have exited, some wait at the barrier with a list, and the rest allocate. One in
// eight leaves a node in the table, if there is one.
void build_between_barriers(cudaStream_t stream, unsigned threads, gc::heap_ref heap, unsigned* wrong,
                            node_table* table = nullptr)
{
  launch(stream, threads, [=] __device__(unsigned thread) {
    if (threadIdx.x >= 224)
    {
      return;
    }
    const auto kept = make_list(heap, 1);
    if (table != nullptr && thread % 8 == 0)
    {
      (*table)[thread / 8] = kept;
    }
    for (unsigned round = 0; round < 3; ++round)
    {
      const unsigned length = (thread + round) % 3 == 0 ? 0 : thread % 5;
      const auto list       = make_list(heap, length);
      __syncthreads();
      if (!is_list_of(list, length) || !is_list_of(kept, 1))
      {
        atomicAdd(wrong, 1);
      }
    }
  });
}

TEST_F(Gc, HugeGridWithBarriersAndExitedThreadsCollectsAndGrowsInsideTheKernel)
{
  const gc::heap memory{mib, 64 * mib};
  const device_array<unsigned> wrong{1};
  const gc::host_root<node_table> table{memory};
  make_array(stream, memory.ref(), table.get(), huge_grid / 8);
  const std::size_t before = memory.statistics(stream).capacity;
  build_between_barriers(stream, huge_grid, memory.ref(), wrong.get(), table.address());
  EXPECT_EQ(wrong.read().front(), 0U);
  const auto after = memory.statistics();
  EXPECT_GT(after.freed_bytes, 3 * memory.max_capacity());
  EXPECT_GT(after.capacity, std::max(before, 8 * mib));
  EXPECT_EQ(survivors(stream, memory), huge_grid / 256 * 224 / 8 + 2);
  table.reset();
  EXPECT_EQ(survivors(stream, memory), 0U);
}

// Arrays of different lengths grow at different times, so lanes pass the gate while others of their warp nap at it.
unsigned count_right_sums(cudaStream_t stream, unsigned threads, gc::heap_ref heap)
{
  return count_threads(stream, threads, [=] __device__(unsigned thread) {
    bool is_right = true;
    for (std::uint64_t round = 0; round < 6; ++round)
    {
      const auto numbers = heap.make<gc::array<std::uint64_t>>(heap);
      const auto last    = 4 + hashed(round << 32 | thread) % 30;
      for (std::uint64_t number = 1; number <= last; ++number)
      {
        numbers->push_back(number);
      }
      is_right = is_right && numbers->size() == last && numbers[last / 2] == last / 2 + 1
                 && numbers->capacity() == cuda::std::bit_ceil(last);
    }
    return is_right;
  });
}

TEST_F(Gc, LanesThatDriftApartAllComeThroughManyCollections)
{
  const gc::heap memory{48 * mib};
  EXPECT_EQ(count_right_sums(stream, 1 << 18, memory.ref()), 1U << 18);
  EXPECT_GT(memory.statistics().collections, 10U);
}

TEST_F(Gc, TwoKernelsAndCollectionsBetweenLaunchesShareAHeap)
{
  const gc::heap memory{8 * mib, 8 * mib};
  const device_array<unsigned> wrong{1};
  const std::array streams{make_stream(), make_stream()};
  const graph collection{stream, [&] { memory.collect(stream); }};
  for (int round = 0; round < 20; ++round)
  {
    build_between_barriers(streams[0].get(), 16384, memory.ref(), wrong.get());
    build_between_barriers(streams[1].get(), 16384, memory.ref(), wrong.get());
    if (round % 4 == 0)
    {
      collection.launch(stream);
    }
  }
  EXPECT_EQ(wrong.read().front(), 0U);
  EXPECT_GT(memory.statistics().collections, 10U);
}

// The lanes of a warp drift apart, so that several groups of them are inside a gate at once.
__global__ void __launch_bounds__(1024) swap_lists(cuda::std::array<gc::heap_ref, 2> heaps,
                                                   cuda::std::array<gc::member<list_node>*, 2> shared, unsigned* wrong)
{
  const unsigned side              = threadIdx.x % 2;
  const gc::root<list_node> holder = *shared[side];
  for (unsigned round = 0; round < 12; ++round)
  {
    const std::uint64_t length    = hashed(threadIdx.x * 12 + round) % 9;
    const auto own                = make_list(heaps[side], length);
    const gc::root<list_node> met = holder->next;
    if (!is_list_of(own, length) || !is_list_of(met, met ? met->value : 0))
    {
      atomicAdd(wrong, 1);
    }
    holder->next = own;
  }
}

void make_node(cudaStream_t stream, gc::heap_ref heap, gc::member<list_node>* to)
{
  launch(stream, 1, [=] __device__(unsigned /*thread*/) { *to = heap.make<list_node>(); });
}

TEST_F(Gc, LanesOfTheLargestBlocksUseTwoHeapsAndHandListsOverThroughOneMember)
{
  const gc::heap even{mib, 32 * mib};
  const gc::heap odd{mib, 32 * mib};
  const gc::host_root<list_node> in_even{even};
  const gc::host_root<list_node> in_odd{odd};
  make_node(stream, even.ref(), in_even.get());
  make_node(stream, odd.ref(), in_odd.get());
  const device_array<unsigned> wrong{1};
  swap_lists<<<64, 1024, 0, stream>>>({even.ref(), odd.ref()}, {in_even.get(), in_odd.get()}, wrong.get());
  check(cudaGetLastError());
  EXPECT_EQ(wrong.read().front(), 0U);
  EXPECT_GT(even.statistics().freed_bytes, 0U);
  EXPECT_LE(survivors(stream, odd), 9U);
}

// The host waits for the kernel in a first launch, in a copy and in a free, and may hold the driver's locks meanwhile.
bool grows_while_the_host_waits()
{
  const gc::heap memory{mib, 128 * mib};
  const device_array<unsigned> wrong{1};
  unsigned found = 1;
  build_between_barriers(nullptr, huge_grid / 4, memory.ref(), wrong.get());
  launch(nullptr, 1, [] __device__(unsigned /*thread*/) {});
  check(cudaMemcpy(&found, wrong.get(), sizeof(found), cudaMemcpyDeviceToHost));
  {
    const gc::heap other{mib, 128 * mib};
    build_between_barriers(nullptr, huge_grid / 4, other.ref(), wrong.get());
  }
  return found == 0 && wrong.read().front() == 0 && memory.statistics().failed_calls == 0;
}

TEST_F(Gc, GrowsWhileTheHostWaitsInALaunchACopyOrAFree)
{
  expect_in_new_process(grows_while_the_host_waits);
}

TEST_F(Gc, GrowsWithBlockingLaunches)
{
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1); // For the new process, which starts CUDA afresh.
  expect_in_new_process(grows_while_the_host_waits);
  unsetenv("CUDA_LAUNCH_BLOCKING");
}

// Many threads make the nodes and link them, and only the head is kept.
void make_long_list(cudaStream_t stream, const gc::heap& memory, gc::member<list_node>* head, unsigned length)
{
  const gc::host_root<node_table> table{memory};
  make_array(stream, memory.ref(), table.get(), length);
  launch(stream, length, [heap = memory.ref(), all = table.get()] __device__(unsigned thread) {
    (*all)[thread] = heap.make<list_node>(std::uint64_t{thread} + 1);
  });
  launch(stream, length, [=, all = table.get()] __device__(unsigned thread) {
    const gc::root<node_table> nodes                        = *all;
    (thread + 1 < length ? nodes[thread + 1]->next : *head) = nodes[thread];
  });
}

unsigned count_whole_lists(cudaStream_t stream, gc::member<list_node>* head, unsigned length)
{
  return count_threads(stream, 1, [=] __device__(unsigned /*thread*/) {
    unsigned left = length;
    for (const list_node* node = head->address(); node != nullptr && node->value == left; node = node->next.address())
    {
      --left;
    }
    return left == 0;
  });
}

TEST_F(Gc, ListOfAMillionNodesOutlivesItsLaunchAndCollections)
{
  const gc::heap memory{mib, 96 * mib};
  const gc::host_root<list_node> head{memory};
  make_long_list(stream, memory, head.get(), 1000000);
  const device_array<unsigned> wrong{1};
  build_between_barriers(stream, huge_grid / 2, memory.ref(), wrong.get());
  EXPECT_EQ(survivors(stream, memory), 1000000U);
  EXPECT_EQ(count_whole_lists(stream, head.get(), 1000000), 1U);
}

unsigned count_kept(cudaStream_t stream, gc::heap_ref heap, gc::member<node_table>* table, unsigned threads)
{
  return count_threads(stream, threads, [=] __device__(unsigned thread) {
    const auto made  = heap.try_make<list_node>();
    (*table)[thread] = made;
    return static_cast<bool>(made);
  });
}

TEST_F(Gc, TryMakeGivesNullOnlyAtTheMaximum)
{
  constexpr unsigned threads = 1 << 19;
  const gc::heap memory{0, 16 * mib};
  const gc::host_root<node_table> table{memory};
  make_array(stream, memory.ref(), table.get(), threads);
  EXPECT_THAT(count_kept(stream, memory.ref(), table.get(), threads),
              ::testing::AllOf(::testing::Gt(threads / 2 - 1024), ::testing::Le(threads / 2)));
  EXPECT_LT(memory.statistics().collections, 100U);
}

unsigned count_agreeing_arrays(cudaStream_t stream, unsigned threads, gc::heap_ref heap, unsigned steps)
{
  return count_threads(stream, threads, [=] __device__(unsigned thread) {
    std::uint64_t sum = 0;
    return arrays_agree(heap, thread, steps, sum);
  });
}

TEST_F(Gc, ArraysOfValuesReferencesAndArraysAgreeAlsoUnderStress)
{
  for (const bool stress : {true, false})
  {
    const gc::heap memory{mib, 128 * mib, stressed(stress)};
    const unsigned threads = stress ? 64 : 8192;
    EXPECT_EQ(count_agreeing_arrays(stream, threads, memory.ref(), stress ? 40 : 100), threads);
    EXPECT_GT(memory.statistics().freed_bytes, 0U);
  }
}

enum class gc_mistake : unsigned char
{
  too_much,
  past_the_end,
  past_a_row,
  member_on_the_stack
};

void make(gc_mistake which)
{
  const gc::heap memory{mib};
  launch(nullptr, 1000, [=, heap = memory.ref()] __device__(unsigned /*thread*/) {
    const auto grid = heap.make<gc::md_array<int, 2>>(heap, 3, which == gc_mistake::too_much ? 100000 : 4);
    (*grid)(0, which == gc_mistake::past_a_row ? 4 : 3) =
      heap.make<gc::array<int>>(heap, 2)[which == gc_mistake::past_the_end ? 2 : 1];
    if (which == gc_mistake::member_on_the_stack)
    {
      [[maybe_unused]] const list_node local{1, heap.make<list_node>()};
    }
  });
}

TEST_F(Gc, MistakesStopTheKernelWithAMessage)
{
  expect_stop([] { make(gc_mistake::too_much); }, "cannot make an object of 1200000 bytes .* maximum is 1048576");
  expect_stop([] { make(gc_mistake::past_the_end); }, "position 2 is out of range in a collected array of 2");
  expect_stop([] { make(gc_mistake::past_a_row); }, "index 4 is out of range in dimension 1");
  expect_stop([] { make(gc_mistake::member_on_the_stack); }, "is not in an object of the heap");
}

} // namespace
} // namespace test
