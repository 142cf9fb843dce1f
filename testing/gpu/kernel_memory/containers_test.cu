// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels.cuh"

#include <thrust/execution_policy.h>
#include <thrust/partition.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include <cuda/arena>
#include <cuda/heap>
#include <cuda/kernel_vector>
#include <cuda/std/numeric>

namespace test
{
namespace
{

using Containers = GpuTest;

constexpr unsigned rows       = 100000;
constexpr unsigned row_length = 64;

// Sorts keys with ties, and then partitions their old places, all with storage from `source`.
template <class Source>
__device__ bool row_comes_out_right(Source&& source, unsigned row)
{
  const auto key_at = [&](unsigned place) { return static_cast<unsigned>(hashed(row * row_length + place) % 16); };
  cuda::std::array<unsigned, row_length> keys{};
  cuda::std::array<unsigned, row_length> places{};
  for (unsigned place = 0; place < row_length; ++place)
  {
    keys[place]   = key_at(place);
    places[place] = place;
  }
  thrust::stable_sort_by_key(thrust::seq(source), keys.begin(), keys.end(), places.begin());
  bool right = true;
  for (unsigned place = 1; place < row_length; ++place)
  {
    right = right && keys[place] == key_at(places[place])
            && keys[place - 1] * row_length + places[place - 1] < keys[place] * row_length + places[place];
  }
  thrust::sort(thrust::seq(source), places.begin(), places.end());
  thrust::stable_partition(thrust::seq(source), places.begin(), places.end(), [](unsigned place) { return place % 2; });
  return right && places.front() == 1 && places[row_length / 2] == 0 && places.back() == row_length - 2;
}

template <class Ref>
unsigned count_right_rows(cudaStream_t stream, Ref ref)
{
  return count_threads(stream, rows, [=] __device__(unsigned row) { return row_comes_out_right(ref, row); });
}

unsigned count_right_rows_with_rewinds(cudaStream_t stream, cuda::mr::arena_ref parent)
{
  return count_threads(stream, rows, [=] __device__(unsigned row) {
    cuda::mr::sub_arena own{parent, 2 * kib};
    const auto start = own.mark();
    bool right       = true;
    for (unsigned round = 0; round < 4; ++round)
    {
      right = right && row_comes_out_right(own, row + round) && own.used_bytes() != 0;
      own.rewind(start);
    }
    return right;
  });
}

// Plain thrust::seq would run out of the device's own heap here.
TEST_F(Containers, SequentialAlgorithmsTakeStorageFromAnyRef)
{
  const cuda::mr::arena scratch{2 * kib * rows};
  EXPECT_EQ(count_right_rows(stream, scratch.ref()), rows);
  EXPECT_GE(scratch.statistics(stream).used_bytes, kib * rows);
  scratch.reset(stream);
  EXPECT_EQ(count_right_rows_with_rewinds(stream, scratch.ref()), rows);

  const cuda::mr::heap memory{64 * mib};
  EXPECT_EQ(count_right_rows(stream, memory.ref()), rows);
  const auto after = memory.statistics(stream);
  EXPECT_EQ(after.held_bytes + after.bad_frees, 0U);
}

// One kernel leaves each row's numbers, from 0 to its length, and the next checks and frees them.
template <class Ref>
unsigned count_right_lists(cudaStream_t stream, Ref ref)
{
  const device_array<cuda::std::span<unsigned>> table{rows};
  launch(stream, rows, [=, lists = table.get()] __device__(unsigned row) {
    const unsigned length = row % 200;
    cuda::kernel_vector<unsigned, Ref> numbers{ref, {999, 998}};
    for (unsigned number = 0; number < length; ++number)
    {
      number % 8 == 0 ? void(numbers.insert(numbers.begin() + 1, 2, number)) : numbers.push_back(number);
    }
    thrust::sort(thrust::seq(ref), numbers.begin(), numbers.end());
    numbers.erase(thrust::unique(thrust::seq, numbers.begin(), numbers.end()), numbers.end());
    numbers.pop_back();
    numbers.resize(numbers.size() - 1);
    lists[row] = numbers.release();
  });
  return count_threads(stream, rows, [=, lists = table.get()] __device__(unsigned row) {
    const unsigned length = row % 200;
    const unsigned sum    = cuda::std::accumulate(lists[row].begin(), lists[row].end(), 0U);
    ref.deallocate(lists[row].data(), lists[row].size_bytes());
    return lists[row].size() == length && 2 * sum == length * (length - 1);
  });
}

TEST_F(Containers, VectorsGrowInOneKernelAndAreReadInTheNext)
{
  const cuda::mr::arena scratch{512 * mib};
  const cuda::mr::heap memory{512 * mib};
  EXPECT_EQ(count_right_lists(stream, scratch.ref()), rows);
  EXPECT_EQ(count_right_lists(stream, memory.ref()), rows);
  const auto after = memory.statistics(stream);
  EXPECT_EQ(after.held_bytes + after.bad_frees, 0U);
}

using heap_vector = cuda::kernel_vector<unsigned, cuda::mr::heap_ref>;

__device__ std::size_t size_once_grown(heap_vector numbers)
{
  numbers.resize(100);
  return numbers.size();
}

unsigned count_grown_arguments(cudaStream_t stream, cuda::mr::heap_ref ref)
{
  return count_threads(stream, rows, [=] __device__(unsigned row) { return size_once_grown({ref, {row}}) == 100; });
}

TEST_F(Containers, AVectorThatIsPassedByValueFreesWhatItHoldsInTheEnd)
{
  const cuda::mr::heap memory{128 * mib};
  EXPECT_EQ(count_grown_arguments(stream, memory.ref()), rows);
  const auto after = memory.statistics(stream);
  EXPECT_EQ(after.held_bytes + after.bad_frees, 0U);
}

} // namespace
} // namespace test
