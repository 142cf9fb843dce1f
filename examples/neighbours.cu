// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Neighbour lists, whose lengths nobody knows beforehand, built in one pass: each thread grows a list in a heap and
// sorts it by distance with scratch from an arena. Both start too small, and the host learns from them what is needed.

#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <cuda/arena>
#include <cuda/heap>
#include <cuda/kernel_vector>

#include <cstdio>
#include <exception>
#include <random>
#include <vector>

namespace
{

constexpr int point_count = 10000;
constexpr int radius      = 30;

using neighbour_list = cuda::std::span<int>;

__host__ __device__ int squared_distance(int2 a, int2 b)
{
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

// A thread that finds no room leaves its list null, and tries again in the next launch.
__global__ void find_neighbours(const int2* points, neighbour_list* lists, cuda::mr::heap_ref heap)
{
  const unsigned self = blockIdx.x * blockDim.x + threadIdx.x;
  if (self >= point_count || lists[self].data() != nullptr)
  {
    return;
  }
  cuda::kernel_vector<int, cuda::mr::heap_ref> found{heap};
  for (int other = 0; other < point_count; ++other)
  {
    if (squared_distance(points[self], points[other]) <= radius * radius && !found.try_push_back(other))
    {
      return;
    }
  }
  lists[self] = found.release();
}

// Each thread takes its scratch at once, so that one failed launch tells what all of them need.
__global__ void sort_by_distance(const int2* points, const neighbour_list* lists, cuda::mr::arena_ref arena)
{
  const unsigned self = blockIdx.x * blockDim.x + threadIdx.x;
  if (self >= point_count)
  {
    return;
  }
  const std::size_t bytes = 2 * lists[self].size_bytes() + 64;
  if (void* const storage = arena.try_allocate(bytes); storage != nullptr)
  {
    cuda::mr::sub_arena scratch{storage, bytes};
    thrust::stable_sort(thrust::seq(scratch), lists[self].begin(), lists[self].end(), [&](int left, int right) {
      return squared_distance(points[self], points[left]) < squared_distance(points[self], points[right]);
    });
  }
}

void check(cudaError_t status)
{
  if (status != cudaSuccess)
  {
    throw std::runtime_error{cudaGetErrorString(status)};
  }
}

std::vector<int2> clustered_points()
{
  std::mt19937 random{std::random_device{}()};
  std::normal_distribution<float> coordinate{0, 200};
  std::vector<int2> points(point_count);
  for (int2& point : points)
  {
    point = {static_cast<int>(coordinate(random)), static_cast<int>(coordinate(random))};
  }
  return points;
}

// Compares one list in a hundred with the host's.
bool are_right(const std::vector<int2>& points, const neighbour_list* lists)
{
  for (std::size_t self = 0; self < points.size(); self += 100)
  {
    const auto distance = [&](int other) {
      return squared_distance(points[self], points[static_cast<std::size_t>(other)]);
    };
    std::vector<int> expected;
    for (int other = 0; other < point_count; ++other)
    {
      if (distance(other) <= radius * radius)
      {
        expected.push_back(other);
      }
    }
    std::stable_sort(expected.begin(), expected.end(),
                     [&](int left, int right) { return distance(left) < distance(right); });

    neighbour_list list;
    check(cudaMemcpy(&list, lists + self, sizeof(list), cudaMemcpyDeviceToHost));
    std::vector<int> found(list.size());
    check(cudaMemcpy(found.data(), list.data(), list.size_bytes(), cudaMemcpyDeviceToHost));
    if (found != expected)
    {
      return false;
    }
  }
  return true;
}

} // namespace

int main()
try
{
  if (cudaFree(nullptr) != cudaSuccess)
  {
    std::puts("No usable GPU, so the example was built but not run.");
    return 77;
  }
  const std::vector<int2> host_points = clustered_points();
  int2* points                        = nullptr;
  neighbour_list* lists               = nullptr;
  check(cudaMalloc(&points, point_count * sizeof(int2)));
  check(cudaMalloc(&lists, point_count * sizeof(neighbour_list)));
  check(cudaMemcpy(points, host_points.data(), point_count * sizeof(int2), cudaMemcpyHostToDevice));
  check(cudaMemset(static_cast<void*>(lists), 0, point_count * sizeof(neighbour_list)));

  constexpr int blocks = (point_count + 127) / 128;
  cudaStream_t stream  = cudaStreamLegacy;

  cuda::mr::heap heap{4 << 20, 1 << 30};
  do
  {
    find_neighbours<<<blocks, 128, 0, stream>>>(points, lists, heap.ref());
    const auto now = heap.statistics(stream);
    std::printf("heap of %zu KiB: %zu of %d lists\n", now.capacity / 1024, now.live_blocks, point_count);
  } while (heap.grow_if_refused(stream));

  cuda::mr::arena arena{1 << 20, stream};
  sort_by_distance<<<blocks, 128, 0, stream>>>(points, lists, arena.ref());
  if (const std::size_t needed = arena.statistics(stream).needed_bytes; needed > arena.capacity())
  {
    std::printf("arena of %zu KiB: the sorts need %zu KiB\n", arena.capacity() / 1024, needed / 1024);
    arena = cuda::mr::arena{needed, stream};
    sort_by_distance<<<blocks, 128, 0, stream>>>(points, lists, arena.ref());
  }

  const bool right = are_right(host_points, lists);
  std::puts(right ? "The lists are right." : "The lists are wrong.");
  check(cudaFree(lists));
  check(cudaFree(points));
  return right ? 0 : 1;
}
catch (const std::exception& error)
{
  std::fprintf(stderr, "neighbours: %s\n", error.what());
  return 1;
}
