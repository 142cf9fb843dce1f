// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The conformance suite's platform over the model, which knows when work overlaps without running it late.

#include "conformance/platform.h"
#include "fake_gpu.h"
#include "support/sizes.h"

#include <gmock/gmock.h>

#include <cstring>

namespace test
{
namespace
{

class fake_platform final : public platform
{
  [[nodiscard]] int device() const override
  {
    return device_.number;
  }

  cudaStream_t new_stream() override
  {
    return gpu_.add_stream(*device_.primary);
  }

  cudaMemPool_t new_driver_pool() override
  {
    return device_.pools.emplace_back(fake::pool{&device_}).handle();
  }

  void fill(cudaStream_t stream, void* address, std::size_t bytes, unsigned char value) override
  {
    gpu_.use(stream, address, bytes);
    std::memset(address, value, bytes);
  }

  void expect(cudaStream_t stream, const void* address, std::size_t bytes, unsigned char value) override
  {
    gpu_.use(stream, address, bytes);
    const auto* const first = static_cast<const unsigned char*>(address);
    EXPECT_EQ(std::count(first, first + bytes, value), bytes);
  }

  void order(cudaStream_t earlier, cudaStream_t later) override
  {
    gpu_.order(earlier, later);
  }

  void delay(cudaStream_t /*stream*/) override {}

  void finish() override
  {
    gpu_.finish(device_);
    EXPECT_THAT(gpu_.take_faults(), ::testing::IsEmpty());
  }

  fake::gpu& gpu_       = fake::gpu::instance();
  fake::device& device_ = gpu_.add_device(gib, true);
};

} // namespace

std::unique_ptr<platform> platform::open()
{
  return std::make_unique<fake_platform>();
}

} // namespace test
