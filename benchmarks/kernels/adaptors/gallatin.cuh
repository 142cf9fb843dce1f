// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Gallatin, for the comparison. Written for its commit 1aa70ad.

#pragma once

#include "harness/kernel_timing.cuh"

#include <gallatin/allocators/gallatin.cuh>

#include <array>

namespace bench
{

// Each size has some pinned blocks, which the multiprocessors share. Their number halves from one size to the next.
struct gallatin_setting
{
  std::uint64_t segment_mib;
  int most_pinned;
  int least_pinned;
};

// Its defaults, a block of each size for each multiprocessor of an H100 or H200, and larger segments.
constexpr std::array<gallatin_setting, 3> gallatin_settings{{{16, 128, 4}, {16, 132, 132}, {64, 132, 33}}};

class adaptor
{
  static constexpr gallatin_setting chosen = gallatin_settings[BENCH_SETTING];

  using allocator = gallatin::allocators::Gallatin<(chosen.segment_mib << 20), 16, 4096>;

public:
  static constexpr const char* name = "Gallatin";

  struct device_ref
  {
    allocator* heap;

    [[nodiscard]] __device__ void* try_allocate(std::size_t bytes) const
    {
      return heap->malloc(bytes);
    }

    __device__ void deallocate(void* block, std::size_t /*bytes*/) const
    {
      if (block != nullptr)
      {
        heap->free(block);
      }
    }
  };

  adaptor()
  {
    if (BENCH_SETTING != 0)
    {
      pin_again();
    }
  }

  [[nodiscard]] static std::string setting()
  {
    return "8 GiB, segments of " + std::to_string(chosen.segment_mib) + " MiB, slices of 16 B to 4 KiB, "
           + std::to_string(chosen.most_pinned) + " to " + std::to_string(chosen.least_pinned) + " pinned blocks";
  }

  [[nodiscard]] device_ref ref() const
  {
    return {heap_.get()};
  }

private:
  // Gallatin has no parameter for the numbers, so its table is replaced. The first one's blocks stay out of use.
  void pin_again()
  {
    using table = allocator::pinned_block_type;
    allocator fields{};
    require(cudaMemcpy(&fields, heap_.get(), sizeof(fields), cudaMemcpyDeviceToHost));
    table::free_on_device(fields.local_blocks);
    fields.local_blocks = table::generate_on_device(chosen.most_pinned, chosen.least_pinned);
    require(cudaMemcpy(heap_.get(), &fields, sizeof(fields), cudaMemcpyHostToDevice));
    gallatin::allocators::boot_shared_block_container<<<1, chosen.most_pinned>>>(
      heap_.get(), fields.num_trees, chosen.most_pinned, chosen.least_pinned);
    require(cudaDeviceSynchronize());
  }

  std::shared_ptr<allocator> heap_{allocator::generate_on_device(std::size_t{8} << 30, 42, false),
                                   allocator::free_on_device};
};

} // namespace bench
