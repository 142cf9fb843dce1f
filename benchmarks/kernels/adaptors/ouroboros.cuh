// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Ouroboros, for the comparison. Written for its commit 9153c55.

#pragma once

#include "harness/kernel_timing.cuh"

#include <device/MemoryInitialization.cuh>

// Needs the header above.
#include <InstanceDefinitions.cuh>

#include <array>
#include <tuple>
#include <utility>

static_assert(!statistics_enabled && !printDebug,
              "Ouroboros counts every call and prints, unless turn_off_all_print_output is set in its Parameters.h.");

namespace bench
{

class adaptor
{
  using allocator = std::tuple_element_t<BENCH_SETTING, std::tuple<OuroPQ, OuroVAPQ, OuroCQ>>;

public:
  static constexpr const char* name = "Ouroboros";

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
    // It leaves blocks above 8 KiB to device malloc, and would give that too little for the large rows.
    if (!std::exchange(allocator::cuda_initialized, true))
    {
      require(cudaDeviceSetLimit(cudaLimitMallocHeapSize, std::size_t{2} << 30));
    }
    heap_.initialize(std::size_t{4} << 30);
    ref_ = {heap_.getDeviceMemoryManager()};
  }

  [[nodiscard]] static std::string setting()
  {
    constexpr std::array queues{"queues of pages", "virtual arrays of pages", "queues of chunks"};
    return std::string{"4 GiB and 2 for device malloc, "} + queues[BENCH_SETTING];
  }

  [[nodiscard]] device_ref ref() const
  {
    return ref_;
  }

private:
  allocator heap_;
  device_ref ref_{};
};

} // namespace bench
