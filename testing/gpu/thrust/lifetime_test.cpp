// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "algorithms.h"
#include "gpu/support/gpu_test.h"

#include <unistd.h>

#include <functional>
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

TEST_F(Lifetime, FreesAfterAKernelFaultReturnAndAllocationsSayWhy)
{
  expect_in_new_process([&] {
    alarm(20);
    const cuda::mr::stream_pool pool{0};
    const cuda::mr::workspace storage{mib};
    pool.deallocate(stream, pool.allocate(stream, kib), kib);
    void* const lent  = pool.allocate(stream, kib);
    void* const large = pool.allocate(stream, gib);
    void* const fixed = storage.allocate(stream, kib);
    refusal_of<std::runtime_error>([&] { faulting_reduce(stream); });

    pool.deallocate(stream, lent, kib);
    pool.deallocate(stream, large, gib);
    storage.deallocate(stream, fixed, kib);
    pool.trim();
    return pool.statistics().in_use_bytes == 0
           && refusal_of([&] { return pool.allocate(stream, mib); }).find("launch failure") != std::string::npos;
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
        right = right && data.are_sorted() && sums_right(cudaStreamLegacy, data) && cudaGetLastError() == cudaSuccess;
      }
      check(cudaDeviceReset());
    }
    check(cudaFree(nullptr));
    default_pool().trim();
    return right && default_pool().reserved_bytes() == 0;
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

// Constructed before main, and so destroyed after the runtime, unless it is made later.
struct late_caller
{
  std::function<bool()> passes;

  ~late_caller()
  {
    if (passes && !passes())
    {
      _exit(1);
    }
  }
} after_the_runtime;

TEST_F(Lifetime, CallFromAStaticDestructorIsRightAndAtWorstRefusedOnceTheRuntimeHasGone)
{
  expect_in_new_process([] {
    sort_on_default_stream(keys{100000});
    static const late_caller before_the_runtime{[] {
      const keys data{100000};
      sort_on_default_stream(data);
      return data.are_sorted();
    }};
    after_the_runtime.passes = [] {
      refusal_of(
        [] { default_pool().deallocate(cudaStreamLegacy, default_pool().allocate(cudaStreamLegacy, mib), mib); });
      default_pool().trim();
      return default_pool().statistics().in_use_bytes == 0;
    };
    return true;
  });
}

} // namespace
} // namespace test
