// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "fake_device_test.h"

#include <thrust/memory.h>
#include <thrust/system/cuda/execution_policy.h>

namespace test
{
namespace
{

class TemporaryBuffer : public EitherDeviceTest
{
protected:
  template <class T>
  T* borrow_once(cudaStream_t on, std::ptrdiff_t count)
  {
    auto policy       = thrust::cuda::par_nosync.on(on);
    const auto buffer = thrust::get_temporary_buffer<T>(policy, count);
    T* const address  = thrust::raw_pointer_cast(buffer.first);
    EXPECT_EQ(buffer.second, count);
    gpu.use(on, address, sizeof(T) * static_cast<std::size_t>(count));
    thrust::return_temporary_buffer(policy, buffer.first, buffer.second);
    return address;
  }
};
TEST_ON_EITHER_DEVICE(TemporaryBuffer);

TEST_P(TemporaryBuffer, ComesFromTheDefaultPool)
{
  EXPECT_EQ(borrow_once<int>(stream, 256), use_once(cuda::mr::default_stream_pool(device.number), stream, kib));
}

TEST_P(TemporaryBuffer, ComesFromTheStreamsDeviceAlsoWhenDevicesAlternate)
{
  fake::device& other       = gpu.add_device(device_bytes, !GetParam());
  cudaStream_t other_stream = gpu.add_stream(*other.primary);
  for (int call = 0; call < 3; ++call)
  {
    EXPECT_EQ(gpu.describe(borrow_once<int>(stream, 100)).owner, &device);
    EXPECT_EQ(gpu.describe(borrow_once<int>(other_stream, 100)).owner, &other);
  }
  EXPECT_EQ(cuda::mr::default_stream_pool(device.number).statistics().driver_allocations, 1);
  EXPECT_EQ(cuda::mr::default_stream_pool(other.number).statistics().driver_allocations, 1);
}

TEST_P(TemporaryBuffer, GoesBackToItsOwnDeviceAfterACallOnAnother)
{
  auto policy       = thrust::cuda::par_nosync.on(stream);
  const auto buffer = thrust::get_temporary_buffer<char>(policy, kib);
  borrow_once<int>(gpu.add_stream(*gpu.add_device(device_bytes, true).primary), 100);
  thrust::return_temporary_buffer(policy, buffer.first, buffer.second);
  EXPECT_EQ(cuda::mr::default_stream_pool(device.number).statistics().cached_bytes, kib);
}

TEST_P(TemporaryBuffer, GoesBackThoughAnotherDeviceLostItsAddressInAReset)
{
  fake::device& other = gpu.add_device(device_bytes, GetParam());
  auto policy         = thrust::cuda::par_nosync.on(gpu.add_stream(*other.primary));
  borrow_once<char>(get_stream(policy), kib);
  void* const lost = cuda::mr::default_stream_pool(device.number).allocate_sync(8 * mib);
  gpu.reset(device);
  const auto buffer = thrust::get_temporary_buffer<char>(policy, 8 * mib);
  borrow_once<char>(new_stream(), kib);
  thrust::return_temporary_buffer(policy, buffer.first, buffer.second);
  if (buffer.first.get() != lost)
  {
    GTEST_SKIP() << "the system did not reuse the address";
  }
  EXPECT_EQ(cuda::mr::default_stream_pool(other.number).statistics().in_use_bytes, 0);
}

TEST_P(TemporaryBuffer, OverAlignedTypeIsAligned)
{
  struct alignas(4096) page
  {
    char first;
  };
  borrow_once<char>(stream, 3 * sizeof(page));
  EXPECT_TRUE(is_aligned(borrow_once<page>(stream, 3), alignof(page)));
}

TEST_P(TemporaryBuffer, CountThatOverflowsIsRefused)
{
  EXPECT_THAT(refusal_of([&] { return borrow_once<double>(stream, (std::ptrdiff_t{1} << 61) + 4); }),
              HasSubstr("cannot allocate 2305843009213693956 x 8 bytes of temporary storage"));
  EXPECT_THAT(refusal_of([&] { return borrow_once<char>(stream, -1); }), HasSubstr("the size overflows"));
}

TEST_P(TemporaryBuffer, ExhaustionThrowsWhatStockThrows)
{
  EXPECT_THROW(borrow_once<int>(stream, device_bytes), thrust::system::detail::bad_alloc);
}

} // namespace
} // namespace test
