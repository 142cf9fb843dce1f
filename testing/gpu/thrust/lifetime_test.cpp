// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "algorithms.h"
#include "gpu/support/gpu_test.h"

#include <unistd.h>

#include <optional>
#include <thread>

namespace test
{
namespace
{

using Lifetime = GpuTest;

TEST_F(Lifetime, KernelFaultIsAnExceptionAndNoAbort)
{
  expect_in_new_process([&] {
    try
    {
      faulting_reduce(stream);
    }
    catch (const std::runtime_error&)
    {
      return true;
    }
    return false;
  });
}

TEST_F(Lifetime, WorksAgainAfterADeviceReset)
{
  expect_in_new_process([] {
    bool right = true;
    for (int life = 0; life < 3; ++life)
    {
      {
        const keys data{100000};
        for (int call = 0; call < 300; ++call)
        {
          scan_on_default_stream(data);
        }
        right = right && data.are_scanned(300);
        data.restore();
        sort_on_default_stream(data);
        right = right && data.are_sorted() && cudaGetLastError() == cudaSuccess;
      }
      check(cudaDeviceReset());
    }
    return right;
  });
}

TEST_F(Lifetime, NewThreadsFirstCudaCallMayBeOurs)
{
  const keys data{100000};
  std::thread{[&] { scan_on_default_stream(data); }}.join();
  std::thread{[&] { scan(stream, keys{10}); }}.join();
  std::thread{[&] { default_pool().deallocate(stream, default_pool().allocate(stream, mib), mib); }}.join();
  std::thread{[] {
    default_pool().deallocate(cudaStreamPerThread, default_pool().allocate(cudaStreamPerThread, mib), mib);
  }}.join();
  EXPECT_TRUE(data.are_scanned());
}

TEST_F(Lifetime, ThreadCanExitWithWorkQueuedOnItsOwnStream)
{
  expect_in_new_process([&] {
    alarm(10);
    const keys data{100000};
    scan(stream, data);
    check(cudaStreamSynchronize(stream));
    std::optional<gate> held;
    std::thread{[&] {
      held.emplace(cudaStreamPerThread);
      scan(cudaStreamPerThread, data);
    }}.join();
    const bool exited_without_waiting = held->is_shut();
    held->open();
    return exited_without_waiting && data.are_scanned(2);
  });
}

TEST_F(Lifetime, FreeFromAStaticDestructorExitsCleanly)
{
  struct late_owner
  {
    cuda::mr::stream_pool* pool = nullptr;
    void* block                 = nullptr;

    ~late_owner()
    {
      pool->deallocate(cudaStreamLegacy, block, kib);
    }
  };
  expect_in_new_process([] {
    static late_owner owner;
    owner.pool  = &default_pool();
    owner.block = owner.pool->allocate(cudaStreamLegacy, kib);
    return owner.block != nullptr;
  });
}

} // namespace
} // namespace test
