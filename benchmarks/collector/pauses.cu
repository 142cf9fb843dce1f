// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The collector's pauses, and its cost where a heap must grow. It is built on the baseline too, so it takes few
// samples. An argument picks one kind of work.

#include "harness/kernel_timing.cuh"
#include "linked_programs.cuh"

#include <cuda/std/array>

#include <algorithm>
#include <chrono>
#include <functional>
#include <numeric>

namespace bench
{

namespace gc = cuda::gc;

using list_node  = link<collected>;
using list_table = gc::array<gc::member<list_node>>;

// Of a tree, or of a doubly linked list.
struct two_way_node
{
  gc::member<two_way_node> next;
  gc::member<two_way_node> other;
};

static_assert(sizeof(list_node) == 32 && sizeof(two_way_node) == 32);

struct plain_block
{
  __device__ plain_block() {} // NOLINT(modernize-use-equals-default): that would zero it a second time.

  cuda::std::array<char, 65536> bytes;
};

} // namespace bench

template <>
inline constexpr bool cuda::gc::has_no_pointers<bench::plain_block> = true;

namespace bench
{

constexpr std::size_t mib       = std::size_t{1} << 20;
constexpr unsigned million      = 1U << 20;
constexpr unsigned many_lists   = 65536;
constexpr unsigned table_blocks = 2; // An array and its elements.

template <class Sample>
figures few_medians_of(Sample sample)
{
  return medians_of(sample, 500'000, 3);
}

double in_microseconds(std::chrono::nanoseconds time)
{
  return std::chrono::duration<double, std::micro>{time}.count();
}

// Waits, since loading the next kernel would block the host while this one may need it.
template <class Body>
void launch_and_wait(unsigned threads, Body body)
{
  launch(threads, body);
  require(cudaGetLastError());
  require(cudaDeviceSynchronize());
}

// Kernels take the table's address, since a host root is in host memory.
template <class Element>
gc::host_root<gc::array<gc::member<Element>>> make_table(const gc::heap& garbage, unsigned size)
{
  using table = gc::array<gc::member<Element>>;
  gc::host_root<table> made{garbage};
  launch_and_wait(1, [size, heap = garbage.ref(), held = made.get()]
                  __device__(unsigned /*thread*/) { *held = heap.make<table>(heap, size); });
  return made;
}

// Returns the pause of a collection that must find so many.
double require_live(const gc::heap& garbage, std::size_t objects)
{
  garbage.collect(cudaStreamLegacy);
  const auto after = garbage.statistics();
  require(after.live_objects == objects, "the number of live objects is wrong");
  return in_microseconds(after.last_pause);
}

void print_pause(const char* work, const char* shape, unsigned nodes, const gc::heap& garbage, unsigned other_objects)
{
  print_row(work, shape, nodes,
            few_medians_of([&] { return figures{{"time", require_live(garbage, nodes + other_objects)}}; }));
}

void fill_with_lists(const gc::heap& garbage, list_table* table, int length)
{
  launch(many_lists, [=, memory = collected{garbage.ref()}] __device__(unsigned thread) {
    mixer mix{thread};
    (*table)[thread] = random_list(memory, length, mix);
  });
}

void pause_with_lists(unsigned nodes)
{
  const gc::heap garbage{std::size_t{nodes} * 40};
  const auto table = make_table<list_node>(garbage, many_lists);
  fill_with_lists(garbage, table.address(), static_cast<int>(nodes / many_lists));
  require(cudaDeviceSynchronize());
  print_pause("wide", "65,536 lists", nodes, garbage, table_blocks);
}

// Built a level at a time. Node n has the children 2n + 1 and 2n + 2.
void pause_with_tree(unsigned nodes)
{
  const gc::heap garbage{std::size_t{nodes} * 40};
  const gc::host_root<two_way_node> tree{garbage};
  const auto addresses = zeroed<two_way_node*>(nodes);
  for (unsigned first = 0; first < nodes; first = 2 * first + 1)
  {
    const auto add = [first, heap = garbage.ref(), top = tree.get(), all = addresses.get()]
      __device__(unsigned thread) {
        const unsigned index = first + thread;
        const auto made      = heap.make<two_way_node>();
        all[index]           = made.get();
        if (index == 0)
        {
          *top = made;
          return;
        }
        two_way_node& parent                          = *all[(index - 1) / 2];
        (index % 2 == 0 ? parent.other : parent.next) = made;
      };
    launch_and_wait(std::min(first + 1, nodes - first), add);
  }
  print_pause("wide", "one balanced tree", nodes, garbage, 0);
}

// One thread would take seconds to make the list. So many make its nodes, which a table of tables holds until they are
// linked, and the order of their addresses stands for the order in which one thread would have made them.
template <class Node>
void pause_with_one_list(const char* shape, bool is_shuffled)
{
  using row                = gc::array<gc::member<Node>>;
  constexpr unsigned width = 1024;
  const gc::heap garbage{64 * mib};
  const gc::host_root<Node> list{garbage};
  const auto rows      = make_table<row>(garbage, million / width);
  const auto heap      = garbage.ref();
  auto* const table    = rows.address();
  const auto addresses = zeroed<std::uintptr_t>(million);
  launch_and_wait(million / width, [=] __device__(unsigned index) { (*table)[index] = heap.make<row>(heap, +width); });
  launch_and_wait(million, [=, all = addresses.get()] __device__(unsigned index) {
    const auto made                        = heap.make<Node>();
    (*table)[index / width][index % width] = made;
    all[index]                             = reinterpret_cast<std::uintptr_t>(made.get());
  });

  std::vector<std::uintptr_t> places(million);
  require(cudaMemcpy(places.data(), addresses.get(), million * sizeof(std::uintptr_t), cudaMemcpyDeviceToHost));
  std::vector<unsigned> order(million);
  std::iota(order.begin(), order.end(), 0U);
  if (is_shuffled)
  {
    std::sort(order.begin(), order.end(), [](unsigned left, unsigned right) { return hashed(left) < hashed(right); });
  }
  else
  {
    std::sort(order.begin(), order.end(), [&](unsigned left, unsigned right) { return places[left] < places[right]; });
  }
  const auto on_device = zeroed<unsigned>(million);
  require(cudaMemcpy(on_device.get(), order.data(), million * sizeof(unsigned), cudaMemcpyHostToDevice));

  launch_and_wait(million, [table, head = list.get(), at = on_device.get()] __device__(unsigned position) {
    const gc::root<Node> own = (*table)[at[position] / width][at[position] % width];
    if (position == 0)
    {
      *head = own;
      return;
    }
    const gc::root<Node> before = (*table)[at[position - 1] / width][at[position - 1] % width];
    before->next                = own;
    if constexpr (std::is_same_v<Node, two_way_node>)
    {
      own->other = before;
    }
  });
  rows.reset();
  print_pause("narrow", shape, million, garbage, 0);
}

// The heap has 15 MiB to spare, and the thread makes 20.
void pause_of_one_thread(const char* name, const std::function<cudaError_t()>& wait)
{
  const gc::heap garbage{48 * mib};
  const auto table = make_table<list_node>(garbage, many_lists);
  fill_with_lists(garbage, table.address(), million / many_lists);
  require(cudaDeviceSynchronize());
  const auto make_garbage = [heap = garbage.ref()] __device__(unsigned /*thread*/) {
    for (std::size_t made = 0; made < 20 * mib; made += sizeof(plain_block))
    {
      static_cast<void>(heap.make<plain_block>());
    }
  };
  print_row("alone", name, million, few_medians_of([&] {
              const auto before = garbage.statistics();
              launch(1, make_garbage);
              require(wait());
              const auto after = garbage.statistics();
              require(after.collections > before.collections, "the thread has not collected");
              require_live(garbage, million + table_blocks);
              return figures{{"time", in_microseconds(after.last_pause)}};
            }));
}

void pauses_of_one_thread()
{
  const auto source = zeroed<int>(1);
  int target        = 0;
  pause_of_one_thread("the host in cudaDeviceSynchronize", [] { return cudaDeviceSynchronize(); });
  pause_of_one_thread("the host in cudaMemcpy",
                      [&] { return cudaMemcpy(&target, source.get(), sizeof(target), cudaMemcpyDeviceToHost); });
}

// Of `term(list, node)` over the nodes of a table's lists, while nothing changes them.
template <class Term>
unsigned long long sum_over_nodes(const list_table* table, unsigned lists, Term term)
{
  return sum_over(lists, [=] __device__(unsigned list) -> unsigned long long {
    unsigned long long sum = 0;
    for (const list_node* node = (*table)[list].address(); node != nullptr; node = node->next.address())
    {
      sum += term(list, *node);
    }
    return sum;
  });
}

figures with_growth(double microseconds, const gc::heap& garbage)
{
  const auto after = garbage.statistics();
  require(after.failed_calls == 0, "the heap has failed to grow");
  return {{"time", microseconds},
          {"collections", static_cast<double>(after.collections)},
          {"MiB", static_cast<double>(after.capacity) / mib}};
}

// Threads race for a list, so the nodes of most become garbage.
figures prepend_to_lists(unsigned lists)
{
  const gc::heap garbage{16 * mib, 512 * mib};
  const auto table   = make_table<list_node>(garbage, lists);
  const auto prepend = [lists, heap = garbage.ref(), all = table.address()] __device__(unsigned thread) {
    gc::member<list_node>& head    = (*all)[thread % lists];
    const gc::root<list_node> rest = head;
    head                           = heap.make<list_node>(std::uint64_t{thread % lists}, std::uint64_t{0}, rest);
  };
  const double microseconds = microseconds_of([&] {
    for (int round = 0; round < 4; ++round)
    {
      launch(million, prepend);
    }
  });
  figures row               = with_growth(microseconds, garbage);

  const auto is_at_home = []
    __device__(unsigned list, const list_node& node) -> unsigned long long { return node.value == list ? 1 : 0; };
  require_live(garbage, sum_over_nodes(table.address(), lists, is_at_home) + table_blocks);
  return row;
}

struct large_object
{
  gc::member<list_node> leaf;
  std::uint64_t leaf_value;
};

template <std::size_t Kilobytes>
struct sized_object : large_object
{
  __device__ sized_object() {} // NOLINT(modernize-use-equals-default): that would zero it a second time.

  cuda::std::array<char, Kilobytes * 1000 - sizeof(large_object)> rest;
};

// Of 9, 19 and so on to 59 KB.
template <std::size_t Kilobytes = 9>
__device__ gc::root<large_object> make_large(gc::heap_ref heap, std::uint64_t steps)
{
  if constexpr (Kilobytes < 59)
  {
    if (steps != 0)
    {
      return make_large<Kilobytes + 10>(heap, steps - 1);
    }
  }
  return heap.make<sized_object<Kilobytes>>();
}

// Each launch makes a little more than the heap holds.
void pause_with_large_objects()
{
  constexpr unsigned threads = 16384;
  constexpr unsigned places  = 2048;
  const gc::heap garbage{1024 * mib};
  const auto table = make_table<large_object>(garbage, places);
  auto* const all  = table.address();
  for (std::uint64_t round = 0; round < 8 && garbage.statistics().total_pause < std::chrono::seconds{3}; round += 2)
  {
    launch_and_wait(threads, [=, heap = garbage.ref()] __device__(unsigned thread) {
      for (std::uint64_t own = round; own < round + 2; ++own)
      {
        const auto made         = make_large(heap, hashed(own << 32 | thread) % 6);
        made->leaf_value        = thread;
        made->leaf              = heap.make<list_node>(std::uint64_t{thread}, std::uint64_t{0}, nullptr);
        (*all)[thread % places] = made;
      }
    });
  }
  const auto after = garbage.statistics();
  require(after.collections > 0, "the threads have not collected");
  require_live(garbage, 2 * places + table_blocks);
  const auto is_intact = [=] __device__(unsigned place) -> unsigned long long {
    const large_object& object = *(*all)[place].address();
    return object.leaf_value % places == place && object.leaf.address()->value == object.leaf_value ? 1 : 0;
  };
  require(sum_over(places, is_intact) == places, "a live object has changed");
  print_row("large", "9 to 59 KB", threads,
            {{"time", in_microseconds(after.longest_pause)}, {"collections", static_cast<double>(after.collections)}});
}

constexpr int cold_length = 32;

// Device malloc takes one sample, and keeps its lists: freeing them would only make the run longer.
double lists_from_malloc()
{
  using memory     = by_hand<malloc_ref>;
  const auto heads = zeroed<link<memory>*>(many_lists);
  const auto build = [all = heads.get()] __device__(unsigned thread) {
    mixer mix{thread};
    all[thread] = random_list(memory{}, cold_length, mix);
  };
  launch_and_wait(1, build);
  return microseconds_of([&] { launch(many_lists, build); });
}

void lists_from_cold_heap()
{
  figures row   = few_medians_of([] {
    const gc::heap garbage{16 * mib, 512 * mib};
    const auto table = make_table<list_node>(garbage, many_lists);
    figures sample =
      with_growth(microseconds_of([&] { fill_with_lists(garbage, table.address(), cold_length); }), garbage);
    require_live(garbage, many_lists * cold_length + table_blocks);
    return sample;
  });
  row["malloc"] = lists_from_malloc();
  print_row("cold", "lists of 32", many_lists, row);
}

__global__ void make_lists(gc::heap_ref heap, list_table* table, unsigned length)
{
  gc::root<list_node> list;
  for (std::uint64_t value = 0; value < length; ++value)
  {
    list = heap.make<list_node>(value, std::uint64_t{0}, list);
  }
  (*table)[blockIdx.x * blockDim.x + threadIdx.x] = list;
}

void registers()
{
  cudaFuncAttributes kernel{};
  require(cudaFuncGetAttributes(&kernel, make_lists));
  print_row("registers", "a kernel that makes lists", 1, {{"registers", kernel.numRegs}});
}

void run(const std::string& only)
{
  const auto wants = [&](const char* work) { return only.empty() || only == work; };
  require(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 2048 * mib));
  if (wants("registers"))
  {
    registers();
  }
  if (wants("wide"))
  {
    pause_with_lists(million);
    pause_with_lists(10 * million);
    pause_with_tree(million);
    pause_with_tree(10 * million);
  }
  if (wants("narrow"))
  {
    pause_with_one_list<list_node>("one list, in the order of allocation", false);
    pause_with_one_list<list_node>("one list, shuffled", true);
    pause_with_one_list<two_way_node>("one doubly linked list, shuffled", true);
  }
  if (wants("alone"))
  {
    pauses_of_one_thread();
  }
  if (wants("prepend"))
  {
    print_row("prepend", "1,024 lists", million, few_medians_of([] { return prepend_to_lists(1024); }));
    print_row("prepend", "65,536 lists", million, few_medians_of([] { return prepend_to_lists(many_lists); }));
  }
  if (wants("cold"))
  {
    lists_from_cold_heap();
  }
  if (wants("large"))
  {
    pause_with_large_objects();
  }
}

} // namespace bench

int main(int count, char** arguments)
{
  return bench::run_on_gpu([&] { bench::run(count > 1 ? arguments[1] : ""); });
}
