// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The collector beside device malloc, the arena and the heap, and an interrupt beside a bare ping-pong.
// An argument picks one kind of work.

#include "array_programs.cuh"
#include "harness/kernel_timing.cuh"
#include "linked_programs.cuh"

#include <cuda/arena>
#include <cuda/heap>

#include <thread>

namespace bench
{

constexpr std::size_t capacity = std::size_t{2} << 30; // Of all but the collector.
constexpr unsigned inputs      = 1024; // Threads this far apart have the same one.

struct contenders
{
  cuda::mr::arena arena{capacity};
  cuda::mr::heap heap{capacity};
  bool with_malloc;
};

// Eight lists of eight nodes, each held across a barrier.
struct between_barriers
{
  static constexpr const char* name = "lists between barriers";
  static constexpr int rounds       = 8;

  template <class Memory>
  __host__ __device__ static void round(const Memory& memory, mixer& mix)
  {
    static_assert(sizeof(link<Memory>) == 32);
    const auto list = random_list(memory, 8, mix);
    NV_IF_TARGET(NV_IS_DEVICE, (__syncthreads();))
    add_list(list, mix);
    drop_chain(memory, list);
    NV_IF_TARGET(NV_IS_DEVICE, (__syncthreads();))
  }
};

template <class Program, class Memory>
__host__ __device__ unsigned checksum(const Memory& memory, unsigned thread)
{
  mixer mix{thread % inputs};
  for (int round = 0; round < Program::rounds; ++round)
  {
    Program::round(memory, mix);
  }
  return mix.state;
}

template <class Program, class Memory>
__global__ void run_program(Memory memory, unsigned threads, unsigned* sums)
{
  if (const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x; thread < threads)
  {
    sums[thread] = checksum<Program>(memory, thread);
  }
}

// Each contender ends with all its memory free, and its results are compared with the host's.
template <class Program>
void compare(const contenders& with, const char* work, unsigned threads, std::size_t collected_bytes)
{
  std::vector<unsigned> expected(threads);
  for (unsigned thread = 0; thread < threads; ++thread)
  {
    expected[thread] = thread < inputs ? checksum<Program>(by_hand<malloc_ref>{}, thread) : expected[thread - inputs];
  }
  const auto sums = zeroed<unsigned>(threads);
  const auto time = [&](auto memory, auto finish) {
    require(cudaMemset(sums.get(), 0, threads * sizeof(unsigned)));
    const double microseconds = microseconds_of([&] {
      run_program<Program><<<(threads + 255) / 256, 256>>>(memory, threads, sums.get());
      finish();
    });
    std::vector<unsigned> found(threads);
    require(cudaMemcpy(found.data(), sums.get(), threads * sizeof(unsigned), cudaMemcpyDeviceToHost));
    require(found == expected, "a program's result is wrong");
    return microseconds;
  };

  const cuda::gc::heap garbage{collected_bytes};
  figures row = medians_of([&] {
    const auto before  = garbage.statistics();
    const double taken = time(collected{garbage.ref()}, [&] { garbage.collect(cudaStreamLegacy); });
    const auto after   = garbage.statistics();
    require(after.collections > before.collections + 1 && after.live_objects == 0, "a kernel has not collected");
    return figures{
      {"collector", taken},
      {"collections", static_cast<double>(after.collections - before.collections)},
      {"paused", std::chrono::duration<double, std::micro>{after.total_pause - before.total_pause}.count()}};
  });
  row.merge(medians_of([&] {
    return figures{
      {"arena", time(by_hand<cuda::mr::arena_ref>{with.arena.ref()}, [&] { with.arena.reset(cudaStreamLegacy); })},
      {"heap", time(by_hand<cuda::mr::heap_ref>{with.heap.ref()}, [] {})}};
  }));
  require(with.heap.statistics().live_blocks == 0, "a program leaks");
  if (with.with_malloc)
  {
    row.merge(medians_of([&] { return figures{{"malloc", time(by_hand<malloc_ref>{}, [] {})}}; }));
  }
  print_row(work, Program::name, threads, row);
}

template <class... Programs>
void compare_each(const contenders& with)
{
  (compare<Programs>(with, "program", 65536, std::size_t{80} << 20), ...);
}

constexpr unsigned trips = 2000;

// Each side has a cache line of its own.
__global__ void ping(volatile unsigned* out, const volatile unsigned* back)
{
  const long long deadline = clock64() + 10'000'000'000;
  for (unsigned trip = 1; trip <= trips; ++trip)
  {
    for (*out = trip; *back != trip && clock64() < deadline;)
    {
    }
  }
}

double bare_trips()
{
  static unsigned* const pinned = [] {
    unsigned* made = nullptr;
    require(cudaMallocHost(&made, 256));
    return made;
  }();
  volatile unsigned* const out  = pinned;
  volatile unsigned* const back = pinned + 32;
  *out = *back = 0;
  std::thread pong{[=] {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{10};
    for (unsigned spins = 1; *back != trips && (spins % 65536 != 0 || std::chrono::steady_clock::now() < deadline);
         ++spins)
    {
      if (const unsigned trip = *out; trip != *back)
      {
        *back = trip;
      }
    }
  }};
  const double microseconds = microseconds_of([=] { ping<<<1, 1>>>(out, back); });
  pong.join();
  return microseconds;
}

void round_trip()
{
  unsigned served = 0;
  const cuda::host_function<unsigned(unsigned)> function{[&](unsigned value) { return served = value + 1; }};
  const auto call_in_turn = [call = function.ref()] __device__(unsigned /*thread*/) {
    for (unsigned trip = 0, value = 0; trip < trips; ++trip)
    {
      value = call(value).value;
    }
  };
  print_row("interrupt", "round trip", 1, medians_of([&] {
              const double bare = bare_trips();
              launch(1, call_in_turn); // Makes the server busy.
              const double ours = microseconds_of([&] { launch(1, call_in_turn); });
              require(served == trips, "a call's result is wrong");
              return figures{{"ping-pong", bare / trips}, {"interrupt", ours / trips}};
            }));

  std::this_thread::sleep_for(std::chrono::milliseconds{100});
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::seconds{1});
  print_row("idle", "server", 0, {{"cores", static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC}});
}

void run(const std::string& only, bool with_malloc)
{
  const auto wants = [&](const char* work) { return only.empty() || only == work; };
  require(cudaDeviceSetLimit(cudaLimitMallocHeapSize, capacity));
  const contenders with{cuda::mr::arena{capacity}, cuda::mr::heap{capacity}, with_malloc};
  if (wants("interrupt"))
  {
    round_trip();
  }
  if (wants("program"))
  {
    compare_each<array_expansion, array_features, array_reduction, arrays, binary_tree, bit_vector, genetic_algorithm,
                 linked_list, matrix, ssa_optimiser, static_arrays, stream_queries>(with);
  }
  if (wants("barriers"))
  {
    constexpr unsigned threads = 500000;
    compare<between_barriers>(with, "barriers", threads, std::size_t{threads} * 64 * 32 / 4 >> 18 << 18);
  }
}

} // namespace bench

int main(int count, char** arguments)
{
  const bool with_malloc = count < 3 || std::string{arguments[2]} != "--no-malloc";
  return bench::run_on_gpu([&] { bench::run(count > 1 ? arguments[1] : "", with_malloc); });
}
