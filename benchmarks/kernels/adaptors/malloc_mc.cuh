// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// mallocMC's Scatter, for the comparison. Written for its commit bffe2aa, with the alpaka that it bundles.

#pragma once

#define ALPAKA_ACC_GPU_CUDA_ENABLED
#define ALPAKA_DISABLE_VENDOR_RNG

#include <alpaka/alpaka.hpp>
#include <mallocMC/mallocMC.hpp>

#include <array>
#include <string>

namespace bench
{

// Its default, pages that hold every size of the wide mix, and some between. Its coalescing of a warp's requests gives
// misaligned addresses here.
constexpr unsigned scatter_page_kib = std::array{4U, 64U, 16U}[BENCH_SETTING];

struct scatter_pages : mallocMC::CreationPolicies::ScatterConf::DefaultScatterConfig
{
  static constexpr unsigned pagesize = scatter_page_kib << 10;
};

class adaptor
{
public:
  using accelerator = alpaka::AccGpuCudaRt<alpaka::DimInt<1>, unsigned>;
  using allocator =
    mallocMC::Allocator<accelerator, mallocMC::CreationPolicies::Scatter<scatter_pages>,
                        mallocMC::DistributionPolicies::Noop, mallocMC::OOMPolicies::ReturnNull,
                        mallocMC::ReservePoolPolicies::AlpakaBuf<accelerator>, mallocMC::AlignmentPolicies::Shrink<>>;

  static constexpr const char* name = "mallocMC";

  struct device_ref
  {
    allocator::DevAllocator* heap;

    [[nodiscard]] __device__ void* try_allocate(std::size_t bytes) const
    {
      const auto elements = alpaka::Vec<alpaka::DimInt<1>, unsigned>::ones();
      return heap->malloc(accelerator{elements}, bytes);
    }

    __device__ void deallocate(void* block, std::size_t /*bytes*/) const
    {
      const auto elements = alpaka::Vec<alpaka::DimInt<1>, unsigned>::ones();
      heap->free(accelerator{elements}, block);
    }
  };

  [[nodiscard]] static std::string setting()
  {
    return "4 GiB, pages of " + std::to_string(scatter_page_kib) + " KiB in regions of 16";
  }

  [[nodiscard]] device_ref ref() const
  {
    return ref_;
  }

private:
  alpaka::Dev<accelerator> device_ = alpaka::getDevByIdx(alpaka::Platform<accelerator>{}, 0);
  alpaka::Queue<accelerator, alpaka::Blocking> queue_{device_};
  allocator heap_{device_, queue_, std::size_t{4} << 30};
  device_ref ref_{heap_.getAllocatorHandle().devAllocator};
};

} // namespace bench
