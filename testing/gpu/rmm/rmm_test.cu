// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "gpu/support/gpu_test.h"
#include "gpu/support/scan_behind_gate.cuh"
#include "support/whole_scope.h"

#include <rmm/exec_policy.hpp>
#include <rmm/mr/device/cuda_memory_resource.hpp>
#include <rmm/mr/device/per_device_resource.hpp>
#include <rmm/mr/device/pool_memory_resource.hpp>

#include <thrust/system/cuda/default_resource.h>
#include <thrust/system/cuda/stream_vector.h>

namespace test
{
namespace
{

using thrust::cuda::par_nosync;

// RMM's pool, with a note of the streams that it is called on.
class watched_pool final : public rmm::mr::device_memory_resource
{
public:
  std::vector<cudaStream_t> streams;

private:
  void* do_allocate(std::size_t bytes, rmm::cuda_stream_view stream) override
  {
    streams.push_back(stream.value());
    return pool_.allocate(bytes, stream);
  }

  void do_deallocate(void* address, std::size_t bytes, rmm::cuda_stream_view stream) noexcept override
  {
    streams.push_back(stream.value());
    pool_.deallocate(address, bytes, stream);
  }

  rmm::mr::cuda_memory_resource upstream_;
  rmm::mr::pool_memory_resource<rmm::mr::cuda_memory_resource> pool_{&upstream_, 64 * mib};
};

using Rmm = GpuTest;

TEST_F(Rmm, ResourceIsUsedOnThePolicysStreamHoweverItIsAttached)
{
  watched_pool pool;
  rmm::mr::device_memory_resource* const base = &pool;
  EXPECT_TRUE(scans_while_shut(par_nosync(pool).on(stream)));
  EXPECT_TRUE(scans_while_shut(par_nosync(base).on(stream)));
  EXPECT_TRUE(scans_while_shut(par_nosync(rmm::device_async_resource_ref{pool}).on(stream)));
  EXPECT_EQ(pool.streams, std::vector<cudaStream_t>(12, stream));
}

TEST_F(Rmm, OneLineMovesPlainCallsAndVectorsToIt)
{
  watched_pool pool;
  const auto earlier     = rmm::mr::set_current_device_resource_ref(pool);
  const std::size_t ours = driver_allocations();

  thrust::cuda::set_default_resource(0, rmm::mr::get_current_device_resource_ref());
  EXPECT_TRUE(scans_while_shut(par_nosync.on(stream)));
  EXPECT_EQ(thrust::cuda::stream_vector<int>(100, 7, stream).to_host()[99], 7);
  EXPECT_EQ(pool.streams, std::vector<cudaStream_t>(6, stream));
  EXPECT_EQ(driver_allocations(), ours);

  thrust::cuda::reset_default_resource(0);
  rmm::mr::set_current_device_resource_ref(earlier);
}

TEST_F(Rmm, UnderOurCacheItIsAskedOnceAndGetsEverythingBack)
{
  watched_pool pool;
  default_pool().set_upstream(rmm::device_async_resource_ref{pool});
  EXPECT_TRUE(scans_while_shut(par_nosync.on(stream)));
  for (int turn = 0; turn < 3; ++turn)
  {
    EXPECT_EQ(thrust::cuda::stream_vector<int>(100000, 7, stream).to_host()[99], 7);
  }
  const whole_scope all;
  const keys data{100000};
  thrust::inclusive_scan(thrust::cuda::par.on(stream), data.begin(), data.end(), data.begin());
  EXPECT_TRUE(data.are_scanned());
  EXPECT_EQ(pool.streams, std::vector<cudaStream_t>(2, stream)); // The scan's storage, and the vector.
  default_pool().reset_upstream();
  EXPECT_EQ(pool.streams.size(), 4);
}

TEST_F(Rmm, ItsOwnPoliciesStillWork)
{
  watched_pool pool;
  EXPECT_TRUE(scans_while_shut(rmm::exec_policy_nosync{stream, pool}));
  const keys data{1000};
  thrust::inclusive_scan(rmm::exec_policy{stream, pool}, data.begin(), data.end(), data.begin());
  EXPECT_TRUE(data.are_scanned());
  EXPECT_EQ(pool.streams, std::vector<cudaStream_t>(6, stream));
}

TEST_F(Rmm, StreamVectorTakesItsResourceAndItsStreamView)
{
  watched_pool pool;
  using vector = thrust::cuda::stream_vector<int, rmm::device_async_resource_ref>;
  EXPECT_EQ(vector(100, 7, rmm::cuda_stream_view{stream}, pool).to_host()[99], 7);
  EXPECT_EQ(pool.streams, std::vector<cudaStream_t>(2, stream));
}

} // namespace
} // namespace test
