// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The work that every allocator is given. It needs a ref with `try_allocate(bytes)` and `deallocate(block, bytes)`.

#pragma once

#include "harness/kernel_timing.cuh"

#include <string_view>
#include <vector>

namespace bench
{

constexpr unsigned few_threads = 131072;

// From `least` to `most` bytes, with each doubling as likely as another.
struct sizes
{
  const char* name;
  unsigned least;
  unsigned most;

  [[nodiscard]] __device__ unsigned operator()(std::uint64_t seed) const
  {
    if (least == most)
    {
      return least;
    }
    const std::uint64_t random = hashed(seed);
    const unsigned low =
      least << (static_cast<unsigned>(random) % static_cast<unsigned>(__ffs(static_cast<int>(most / least)) - 1));
    return low + (static_cast<unsigned>(random >> 32) & (low - 1));
  }
};

constexpr sizes smallest{"16 B", 16, 16};
constexpr sizes small_mix{"16 B to 1 KiB", 16, 1024};
constexpr sizes wide_mix{"16 B to 64 KiB", 16, 65536};

struct workload
{
  const char* kind;
  sizes size;
  unsigned threads;

  [[nodiscard]] bool is_churn() const
  {
    return std::string_view{kind} == "churn";
  }
};

inline std::vector<workload> workloads()
{
  std::vector<workload> all;
  for (const unsigned threads : {few_threads, 10 * few_threads})
  {
    for (const sizes size : {smallest, sizes{"256 B", 256, 256}, sizes{"1 KiB", 1024, 1024}, small_mix})
    {
      all.push_back({"blocks", size, threads});
    }
  }
  for (const sizes size : {smallest, small_mix})
  {
    all.push_back({"churn", size, few_threads});
    all.push_back({"churn", size, 10 * few_threads});
  }
  all.push_back({"large", wide_mix, 16384});
  all.push_back({"large", {"4 MiB", 4 << 20, 4 << 20}, 256});
  return all;
}

inline void print_row(const workload& work, const figures& values)
{
  print_row(work.kind, work.size.name, work.threads, values);
}

// Each thread allocates a block and writes its number there. Another kernel frees them.
struct block_table
{
  template <class Ref>
  void allocate(Ref ref) const
  {
    launch(work.threads, [ref, size = work.size, blocks = table.get()] __device__(unsigned thread) {
      blocks[thread] = static_cast<unsigned*>(ref.try_allocate(size(thread)));
      if (blocks[thread] != nullptr)
      {
        *blocks[thread] = thread;
      }
    });
  }

  // False if a block is missing or shared.
  [[nodiscard]] bool is_right() const
  {
    const auto is_own = [blocks = table.get()] __device__(unsigned thread) -> unsigned long long {
      return blocks[thread] != nullptr && *blocks[thread] == thread ? 1 : 0;
    };
    return sum_over(work.threads, is_own) == work.threads;
  }

  template <class Ref>
  void deallocate(Ref ref) const
  {
    launch(work.threads, [ref, size = work.size, blocks = table.get()]
           __device__(unsigned thread) { ref.deallocate(blocks[thread], size(thread)); });
  }

  workload work;
  std::shared_ptr<unsigned*> table = zeroed<unsigned*>(work.threads);
};

// Each thread holds a block, and replaces it eight times in one kernel.
struct block_churn
{
  // Reading each block back finds those that are shared, but is not part of the work to be timed.
  template <bool ReadsBack = false, class Ref>
  void replace(Ref ref) const
  {
    launch(work.threads, [ref, size = work.size, failed = has_failed.get()] __device__(unsigned thread) {
      unsigned* held      = nullptr;
      unsigned held_bytes = 0;
      for (std::uint64_t round = 0; round < 8; ++round)
      {
        const unsigned bytes = size(round << 32 | thread);
        auto* const next     = static_cast<unsigned*>(ref.try_allocate(bytes));
        if (next != nullptr)
        {
          *next = thread;
        }
        if (next == nullptr || (ReadsBack && held != nullptr && (held == next || __ldcv(held) != thread)))
        {
          *failed = true;
        }
        ref.deallocate(held, held_bytes);
        held       = next;
        held_bytes = bytes;
      }
      ref.deallocate(held, held_bytes);
    });
  }

  // False if a block was refused, or found to be shared, since the last call.
  [[nodiscard]] bool is_right() const
  {
    bool failed = false;
    require(cudaMemcpy(&failed, has_failed.get(), sizeof(failed), cudaMemcpyDeviceToHost));
    require(cudaMemset(has_failed.get(), 0, sizeof(failed)));
    return !failed;
  }

  workload work;
  std::shared_ptr<bool> has_failed = zeroed<bool>(1);
};

} // namespace bench
