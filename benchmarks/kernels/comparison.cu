// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Times one allocator at one setting, to compare the heap with its peers. An argument picks the rows whose
// "kind/sizes/threads" contains it.
//
// BENCH_ADAPTOR names a header that defines `bench::adaptor`: an object that owns a heap, with a `name`, a `setting()`,
// and a `ref()` for the workloads, whose `deallocate` accepts null. BENCH_SETTING picks one of its settings.

#include "workloads.cuh"

#include BENCH_ADAPTOR

namespace bench
{

struct wrong_blocks : std::runtime_error
{
  using std::runtime_error::runtime_error;
};

void require_right(bool is_right)
{
  require(cudaGetLastError()); // A kernel that did not start would be very fast.
  if (!is_right)
  {
    throw wrong_blocks{"a block was refused or shared"};
  }
}

// Gives `measure` a function that takes one sample, on a heap that is new at the first.
template <class Measure>
figures on_new_heap(const workload& work, Measure measure)
{
  const adaptor heap;
  static_cast<void>(cudaGetLastError()); // A peer may have ignored one.
  const auto ref = heap.ref();
  if (work.is_churn())
  {
    const block_churn blocks{work};
    figures row = measure([&] {
      const double replacing = microseconds_of([&] { blocks.replace(ref); });
      require_right(blocks.is_right());
      return figures{{"replace", replacing}};
    });
    blocks.replace<true>(ref);
    require_right(blocks.is_right());
    return row;
  }
  const block_table blocks{work};
  return measure([&] {
    const double allocating = microseconds_of([&] { blocks.allocate(ref); });
    require_right(blocks.is_right());
    const double freeing = microseconds_of([&] { blocks.deallocate(ref); });
    require(cudaGetLastError());
    return figures{{"allocate", allocating}, {"free", freeing}};
  });
}

// A first sample of more than a second is the only one.
figures cold_and_warm(const workload& work)
try
{
  return on_new_heap(work, [](auto sample) {
    const figures first = sample();
    double cold         = 0;
    for (const auto& [name, time] : first)
    {
      cold += time;
    }
    figures row = cold > 1'000'000 ? first : medians_of(sample, 100'000);
    row["cold"] = cold;
    return row;
  });
}
catch (const wrong_blocks&)
{
  return {{"failed", 1}};
}

void run(const std::string& only)
{
  std::cout << R"({"allocator": ")" << adaptor::name << R"(", "setting": ")" << adaptor::setting() << "\"}\n"
            << std::flush;
  for (const char* kind : {"blocks", "churn"}) // So that no cold sample includes the loading of its kernels.
  {
    on_new_heap({kind, smallest, 1}, [](auto sample) { return sample(); });
  }
  for (const workload& work : workloads())
  {
    const std::string name = std::string{work.kind} + '/' + work.size.name + '/' + std::to_string(work.threads);
    if (name.find(only) != std::string::npos)
    {
      print_row(work, cold_and_warm(work));
    }
  }
}

} // namespace bench

int main(int count, char** arguments)
{
  return bench::run_on_gpu([&] { bench::run(count > 1 ? arguments[1] : ""); });
}
