// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Launches lambdas, and keeps tables of patterned blocks that one kernel fills and another checks.

#pragma once

#include "../support/gpu_test.h"
#include "support/blocks.h"

#include <unistd.h>

#include <vector>

namespace test
{

// More threads than any GPU holds at once.
inline constexpr unsigned huge_grid = 1U << 21;

template <class Body>
__global__ void run_threads(unsigned count, Body body)
{
  if (const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x; thread < count)
  {
    body(thread);
  }
}

template <class Body>
void launch(cudaStream_t stream, unsigned count, Body body)
{
  run_threads<<<(count + 255) / 256, 256, 0, stream>>>(count, body);
  check(cudaGetLastError());
}

// Zeroed.
template <class T>
class device_array
{
public:
  explicit device_array(std::size_t count)
      : count_(count)
  {
    T* made = nullptr;
    check(cudaMalloc(&made, count * sizeof(T)));
    elements_.reset(made);
    check(cudaMemset(static_cast<void*>(made), 0, count * sizeof(T)));
    check(cudaDeviceSynchronize());
  }

  [[nodiscard]] T* get() const
  {
    return elements_.get();
  }

  [[nodiscard]] unsigned size() const
  {
    return static_cast<unsigned>(count_);
  }

  // After all work on the device.
  [[nodiscard]] std::vector<T> read() const
  {
    std::vector<T> copy(count_);
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(static_cast<void*>(copy.data()), get(), count_ * sizeof(T), cudaMemcpyDeviceToHost));
    return copy;
  }

private:
  std::unique_ptr<T, decltype(&cudaFree)> elements_{nullptr, &cudaFree};
  std::size_t count_;
};

// For how many threads `holds(thread)`.
template <class Holds>
unsigned count_threads(cudaStream_t stream, unsigned count, Holds holds)
{
  const device_array<unsigned> total{1};
  launch(stream, count, [holds, sum = total.get()] __device__(unsigned thread) {
    if (holds(thread))
    {
      atomicAdd(sum, 1);
    }
  });
  return total.read().front();
}

// Sizes below 2^`order`, or else all of `bytes`.
struct shapes
{
  unsigned order    = 0;
  std::size_t bytes = 0;

  __device__ block_shape operator()(std::uint64_t seed) const
  {
    return order != 0 ? mixed_shape(seed, order) : block_shape{bytes, 8};
  }
};

// Fills the empty places. Each lane takes one of three paths, and is held up for a time of its own.
template <class Ref>
void fill(cudaStream_t stream, const device_array<block>& table, Ref ref, shapes shape, std::uint64_t round = 0)
{
  launch(stream, table.size(), [=, blocks = table.get()] __device__(unsigned thread) {
    const std::uint64_t seed = round << 32 | thread;
    for (unsigned turn = 0; turn < 3; ++turn)
    {
      if (blocks[thread].address == nullptr && turn == (thread / 64 % 2 == 0 ? 0 : hashed(seed) % 3))
      {
        __nanosleep(thread / 64 % 4 == 3 ? thread % 5 * 100 : 0);
        blocks[thread] = block::filled(ref, shape(seed), seed);
      }
    }
  });
}

inline unsigned count_served(cudaStream_t stream, const device_array<block>& table)
{
  return count_threads(stream, table.size(), [blocks = table.get()] __device__(unsigned thread) {
    return blocks[thread].address != nullptr;
  });
}

inline unsigned count_damaged(cudaStream_t stream, const device_array<block>& table)
{
  return count_threads(stream, table.size(),
                       [blocks = table.get()] __device__(unsigned thread) { return !blocks[thread].is_intact(); });
}

// Runs `launches()` in a new process, where a kernel must fail and print `words` once.
template <class Launches>
void expect_stop(Launches launches, const std::string& words)
{
  const auto fails = [&] {
    static_cast<void>(std::fflush(stdout));
    dup2(STDERR_FILENO, STDOUT_FILENO);
    launches();
    const bool failed = cudaDeviceSynchronize() != cudaSuccess;
    std::exit(failed ? 0 : 1);
  };
  EXPECT_EXIT(fails(), ::testing::ExitedWithCode(0), "^cccl-async: [^\n]*" + words + "[^\n]*\n$");
}

} // namespace test
