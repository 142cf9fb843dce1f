// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "gpu/support/device_backend.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/keys.h"
#include "gpu/support/scan_behind_gate.cuh"
#include "support/caller_shapes.h"
#include "support/recorder.h"

#include <thrust/device_vector.h>

#include <cuda/memory_resource>
#if __has_include(<cuda/memory_pool>)
#  include <cuda/memory_pool>
#endif

namespace test
{
namespace
{

using thrust::cuda::par_nosync;

#if CCCL_VERSION < 3001000
using erased_ref = cuda::mr::async_resource_ref<cuda::mr::device_accessible>;
#elif CCCL_VERSION < 3002000
using erased_ref = cuda::mr::stream_pool_ref; // 3.1 has no stream-ordered reference of its own.
#else
using erased_ref = cuda::mr::resource_ref<cuda::mr::device_accessible>;
#endif

using Attached = GpuTest;

TEST_F(Attached, EverySynchronousShapeGivesTheRightResultThroughItsOwnCalls)
{
  device_backend memory;
  with_each_synchronous_shape(memory, stream, [&](const char* name, const auto& policy) {
    const keys data{100000};
    const std::size_t before = driver_allocations();
    thrust::inclusive_scan(policy, data.begin(), data.end(), data.begin());
    EXPECT_TRUE(data.are_scanned()) << name;
    EXPECT_EQ(driver_allocations(), before + 1) << name;
  });
}

TEST_F(Attached, StreamOrderedShapesReturnWhileTheStreamIsShut)
{
  device_backend memory;
  recorder calls{memory};
  EXPECT_TRUE(scans_while_shut(par_nosync(fancy_allocator{&calls}).on(stream)));
  EXPECT_TRUE(scans_while_shut(par_nosync(stream_last_resource{&calls}).on(stream)));
  EXPECT_TRUE(scans_while_shut(derived_attached_policy{dual_allocator{calls}, stream}));
  EXPECT_TRUE(calls.saw_only(stream));
}

TEST_F(Attached, OurPoolAndLibcudacxxsReferenceToItReturnWhileTheStreamIsShut)
{
  cuda::mr::stream_pool pool{0};
  cuda::mr::stream_pool_ref ref = pool;
  EXPECT_TRUE(scans_while_shut(par_nosync(pool).on(stream)));
  EXPECT_TRUE(scans_while_shut(par_nosync(&pool).on(stream)));
  EXPECT_EQ(pool.statistics().driver_allocations, 1);
  EXPECT_TRUE(scans_while_shut(par_nosync(erased_ref{ref}).on(stream)));
  // Behind libcu++'s reference, the pool serves stock's kernels.
  EXPECT_EQ(pool.statistics().driver_allocations, (std::is_same_v<erased_ref, cuda::mr::stream_pool_ref> ? 1 : 2));
}

#if CCCL_VERSION >= 3002000
using AttachedWithPools = GpuWithPoolsTest;

TEST_F(AttachedWithPools, LibcudacxxsPoolReturnsWhileTheStreamIsShut)
{
  EXPECT_TRUE(scans_while_shut(par_nosync(cuda::device_default_memory_pool(cuda::device_ref{0})).on(stream)));
}
#endif

TEST_F(Attached, SynchronousResourceIsFreedOnlyAfterTheStreamsWork)
{
  struct synchronous_resource
  {
    [[nodiscard]] void* allocate_sync(std::size_t /*bytes*/, std::size_t /*alignment*/) const
    {
      return storage.begin();
    }

    void deallocate_sync(void* /*address*/, std::size_t /*bytes*/, std::size_t /*alignment*/)
    {
      freed_early = held != nullptr && held->is_shut();
    }

    keys storage{100000};
    const gate* held = nullptr;
    bool freed_early = true;
  } resource;
  const keys data{100000};
  thrust::inclusive_scan(par_nosync(resource).on(stream), data.begin(), data.end(), data.begin());
  const gate held{stream, gate::brief};
  resource.held = &held;
  thrust::inclusive_scan(par_nosync(&resource).on(stream), data.begin(), data.end(), data.begin());
  EXPECT_FALSE(resource.freed_early);
  EXPECT_TRUE(data.are_scanned(2));
}

TEST_F(Attached, EveryKindWorksWithoutPoolsAndItsExceptionReachesTheCaller)
{
  struct throwing final : backend
  {
    void* allocate(std::size_t /*bytes*/, std::optional<cudaStream_t> /*stream*/) override
    {
      throw std::length_error{"over the quota"};
    }

    void deallocate(void* /*address*/, std::size_t /*bytes*/, std::optional<cudaStream_t> /*stream*/) override
    {
      ADD_FAILURE() << "nothing was allocated";
    }
  };
  expect_in_new_process([&] {
    default_pool().set_fallback(true);
    const keys data{100000};
    const auto scan_with_each_kind = [&](backend& memory, const std::string& expected) {
      const auto outcome = [&](auto allocator) {
        return refusal_of<std::length_error>([&] {
          return thrust::inclusive_scan(par_nosync(std::move(allocator)).on(stream), data.begin(), data.end(),
                                        data.begin());
        });
      };
      return outcome(synchronous_allocator{memory}) == expected && outcome(fancy_allocator{&memory}) == expected
             && outcome(dual_allocator{memory}) == expected;
    };
    throwing refusing;
    device_backend working;
    return scan_with_each_kind(refusing, "over the quota") && scan_with_each_kind(working, "no exception")
           && data.are_scanned(3) && default_pool().statistics().in_use_bytes == 0;
  });
}

TEST_F(Attached, DeviceVectorStillExportsForIpc)
{
  thrust::device_vector<int> shared(mib);
  EXPECT_TRUE(scans_while_shut(par_nosync.on(stream)));
  cudaIpcMemHandle_t handle{};
  EXPECT_EQ(cudaIpcGetMemHandle(&handle, shared.data().get()), cudaSuccess);
}

TEST_F(Attached, NullIsBadAllocBeforeAnyLaunch)
{
  struct exhausted final : backend
  {
    void* allocate(std::size_t /*bytes*/, std::optional<cudaStream_t> /*stream*/) override
    {
      return nullptr;
    }

    void deallocate(void* /*address*/, std::size_t /*bytes*/, std::optional<cudaStream_t> /*stream*/) override
    {
      ADD_FAILURE() << "null was freed";
    }
  } memory;
  const keys data{100000};
  const auto policy = par_nosync(synchronous_allocator{memory}).on(stream);
  EXPECT_THAT(refusal_of([&] { return thrust::inclusive_scan(policy, data.begin(), data.end(), data.begin()); }),
              HasSubstr("the allocator returned null"));
  EXPECT_TRUE(data.are_scanned(0));
}

} // namespace
} // namespace test
