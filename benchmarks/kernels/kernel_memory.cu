// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The arena and the heap, beside device malloc and preassigned storage. An argument picks one kind of work.

#include "workloads.cuh"

#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <cuda/arena>
#include <cuda/heap>
#include <cuda/std/chrono>

namespace bench
{

constexpr std::size_t capacity = std::size_t{2} << 30; // Of every contender.

// Device malloc slows with the square of the number of threads, and would take many minutes for some rows. So threads
// that come after a deadline do not call it, and its time is then a lower bound.
struct cut_off
{
  cuda::std::chrono::system_clock::time_point deadline;
  bool was_reached;
};

__global__ void set_deadline(cut_off* limit)
{
  *limit = {cuda::std::chrono::system_clock::now() + cuda::std::chrono::seconds{2}, false};
}

struct device_malloc
{
  cut_off* limit;

  [[nodiscard]] __device__ void* try_allocate(std::size_t bytes) const
  {
    if (cuda::std::chrono::system_clock::now() > limit->deadline)
    {
      limit->was_reached = true;
      return nullptr;
    }
    return malloc(bytes);
  }

  __device__ static void deallocate(void* block, std::size_t /*bytes*/)
  {
    free(block);
  }
};

struct preassigned
{
  char* storage;
  std::size_t stride;

  [[nodiscard]] __device__ void* try_allocate(std::size_t /*bytes*/) const
  {
    return storage + stride * (blockIdx.x * blockDim.x + threadIdx.x);
  }

  __device__ static void deallocate(void* /*block*/, std::size_t /*bytes*/) {}
};

struct contenders
{
  cuda::mr::arena arena{capacity};
  cuda::mr::heap heap{capacity};
  std::shared_ptr<char> storage  = zeroed<char>(capacity);
  std::shared_ptr<cut_off> limit = zeroed<cut_off>(1);

  // Times a launch with a deadline of two seconds for device malloc, and says if that was reached.
  template <class Queue>
  [[nodiscard]] std::pair<double, bool> time(Queue queue) const
  {
    set_deadline<<<1, 1>>>(limit.get());
    const double microseconds = microseconds_of(queue);
    cut_off after{};
    require(cudaMemcpy(&after, limit.get(), sizeof(after), cudaMemcpyDeviceToHost));
    return {microseconds, after.was_reached};
  }
};

// A reset frees the arena's blocks.
template <class Ref>
figures allocate_then_free(const std::string& name, const contenders& with, Ref ref, const workload& work)
{
  const block_table blocks{work};
  return medians_of([&] {
    const auto [allocating, was_cut] = with.time([&] { blocks.allocate(ref); });
    require(was_cut || blocks.is_right(), "a block is missing or shared");
    const double freeing = microseconds_of(
      [&] { std::is_same_v<Ref, cuda::mr::arena_ref> ? with.arena.reset(cudaStreamLegacy) : blocks.deallocate(ref); });
    return figures{
      {name + ", allocate", allocating}, {name + ", free", freeing}, {name + ", cut off", was_cut ? 1 : 0}};
  });
}

void one_block_each(const contenders& with, const workload& work)
{
  figures row = allocate_then_free("malloc", with, device_malloc{with.limit.get()}, work);
  row.merge(allocate_then_free("preassigned", with, preassigned{with.storage.get(), work.size.most}, work));
  row.merge(allocate_then_free("arena", with, with.arena.ref(), work));
  row.merge(allocate_then_free("heap", with, with.heap.ref(), work));
  print_row(work, row);
}

template <class Ref>
figures replace_blocks(const std::string& name, const contenders& with, Ref ref, const workload& work)
{
  const block_churn blocks{work};
  return medians_of([&] {
    const auto [microseconds, was_cut] = with.time([&] { blocks.replace(ref); });
    require(was_cut || blocks.is_right(), "a block was refused");
    return figures{{name, microseconds}, {name + ", cut off", was_cut ? 1 : 0}};
  });
}

void churn(const contenders& with, const workload& work)
{
  figures row = replace_blocks("malloc", with, device_malloc{with.limit.get()}, work);
  row.merge(replace_blocks("heap", with, with.heap.ref(), work));
  print_row(work, row);
}

template <class Policy>
figures sort_rows(const std::string& name, const contenders& with, Policy policy)
{
  constexpr unsigned length = 64;
  auto* const keys          = reinterpret_cast<int*>(with.storage.get());
  const auto row_of         = [=] __device__(unsigned row) -> int* { return keys + std::size_t{row} * length; };

  const auto shuffle   = [=] __device__(unsigned index) { keys[index] = static_cast<int>(hashed(index)); };
  const auto sort      = [=] __device__(unsigned row) { thrust::stable_sort(policy, row_of(row), row_of(row + 1)); };
  const auto is_sorted = [=] __device__(unsigned row) -> unsigned long long {
    return thrust::is_sorted(thrust::seq, row_of(row), row_of(row + 1)) ? 1 : 0;
  };
  return medians_of([&] {
    launch(few_threads * length, shuffle);
    const double time = microseconds_of([&] { launch(few_threads, sort); });
    require(sum_over(few_threads, is_sorted) == few_threads, "a row is not sorted");
    with.arena.reset(cudaStreamLegacy);
    return figures{{name, time}};
  });
}

void sort(const contenders& with)
{
  figures row = sort_rows("malloc", with, thrust::seq);
  row.merge(sort_rows("arena", with, thrust::seq(with.arena.ref())));
  row.merge(sort_rows("heap", with, thrust::seq(with.heap.ref())));
  print_row("sort", "rows of 64", few_threads, row);
}

struct held_block
{
  void* address;
  unsigned bytes;
};

// And fills the empty places.
void renew_half(cuda::mr::heap_ref ref, held_block* blocks, unsigned count, sizes size, std::uint64_t first_seed)
{
  launch(count, [=] __device__(unsigned thread) {
    held_block& own          = blocks[thread];
    const std::uint64_t seed = first_seed + thread;
    if (own.address == nullptr || hashed(~seed) % 2 == 0)
    {
      ref.deallocate(own.address, own.bytes);
      own = {ref.try_allocate(size(seed)), size(seed)};
    }
  });
}

// Fills half a heap, replaces a random half of the blocks 20 times, and then adds blocks in waves of about half a
// percent. The share is that of the bytes asked for and in use before the first wave that has a refusal.
figures usable_share(sizes size, unsigned wave)
{
  const cuda::mr::heap heap{std::size_t{256} << 20};
  const auto table = zeroed<held_block>(std::size_t{400} * wave);

  const auto fill = [&](unsigned first, unsigned blocks, std::uint64_t round) {
    renew_half(heap.ref(), table.get() + first, blocks, size, round << 32 | first);
  };
  unsigned count = 100 * wave;
  for (std::uint64_t round = 0; round <= 20; ++round)
  {
    fill(0, count, round);
  }
  require(heap.statistics().refusals == 0, "a heap that is half full has refused a block");
  for (; heap.statistics().refusals == 0; count += wave)
  {
    require(count < 400 * wave, "a heap holds more than its capacity");
    fill(count, wave, 0);
  }
  const auto bytes = sum_over(count - wave, [blocks = table.get()] __device__(unsigned index) -> unsigned long long {
    return blocks[index].bytes;
  });
  return {{"heap", static_cast<double>(bytes) / static_cast<double>(heap.capacity())}};
}

void run(const std::string& only)
{
  const auto wants = [&](const char* work) { return only.empty() || only == work; };
  require(cudaDeviceSetLimit(cudaLimitMallocHeapSize, capacity));
  const contenders with;
  for (const workload& work : workloads())
  {
    if (wants(work.kind) && !work.is_churn())
    {
      one_block_each(with, work);
    }
    else if (wants(work.kind) && work.threads == few_threads) // With more, device malloc would only be cut off.
    {
      churn(with, work);
    }
  }
  if (wants("sort"))
  {
    sort(with);
  }
  if (wants("usable"))
  {
    print_row("usable", small_mix.name, 5120, medians_of([] { return usable_share(small_mix, 5120); }));
    print_row("usable", wide_mix.name, 160, medians_of([] { return usable_share(wide_mix, 160); }));
  }
}

} // namespace bench

int main(int count, char** arguments)
{
  return bench::run_on_gpu([&] { bench::run(count > 1 ? arguments[1] : ""); });
}
