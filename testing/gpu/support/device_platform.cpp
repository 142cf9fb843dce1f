// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The conformance suite's platform over device 0.

#include "conformance/platform.h"
#include "gpu_test.h"

#include <algorithm>
#include <list>
#include <mutex>

namespace test
{
namespace
{

class device_platform final : public platform
{
public:
  device_platform()
  {
    check(cudaMalloc(&copies_, copy_capacity));
  }

  ~device_platform() override
  {
    cudaFree(copies_);
  }

private:
  static constexpr std::size_t copy_capacity = 4 * mib;

  [[nodiscard]] int device() const override
  {
    return 0;
  }

  cudaStream_t new_stream() override
  {
    return streams_.emplace_back(make_stream()).get();
  }

  cudaMemPool_t new_driver_pool() override
  {
    return pools_expected() ? pools_.emplace_back(make_driver_pool()).get() : nullptr;
  }

  void fill(cudaStream_t stream, void* address, std::size_t bytes, unsigned char value) override
  {
    check(cudaMemsetAsync(address, value, bytes, stream));
  }

  // A copy to the host would wait, so it is to the device for now.
  void expect(cudaStream_t stream, const void* address, std::size_t bytes, unsigned char value) override
  {
    const std::scoped_lock lock{mutex_};
    ASSERT_LE(expected_.size() + bytes, copy_capacity);
    check(cudaMemcpyAsync(static_cast<char*>(copies_) + expected_.size(), address, bytes, cudaMemcpyDeviceToDevice,
                          stream));
    expected_.insert(expected_.end(), bytes, value);
  }

  void order(cudaStream_t earlier, cudaStream_t later) override
  {
    order_streams(earlier, later);
  }

  void delay(cudaStream_t stream) override
  {
    gates_.emplace_back(stream, std::chrono::milliseconds{100});
  }

  void finish() override
  {
    std::vector<unsigned char> seen(expected_.size());
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(seen.data(), copies_, seen.size(), cudaMemcpyDeviceToHost));
    EXPECT_TRUE(seen == expected_) << "a block lost its contents";
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    expected_.clear();
  }

  std::list<stream_owner> streams_;
  std::list<driver_pool_owner> pools_;
  std::list<gate> gates_;
  void* copies_ = nullptr;
  std::mutex mutex_; // Guards `expected_`.
  std::vector<unsigned char> expected_;
};

} // namespace

std::unique_ptr<platform> platform::open()
{
  return device_count() > 0 ? std::make_unique<device_platform>() : nullptr;
}

} // namespace test
