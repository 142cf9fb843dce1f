// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels.cuh"

#include <cuda/host_function>
#include <cuda/kernel_mutex>

#include <future>

namespace test
{
namespace
{

using namespace std::chrono_literals;
using cuda::host_call_status;

using HostFunction = GpuTest;
using KernelMutex  = GpuTest;
using square       = cuda::host_function<long long(int)>;

long long squared(int value)
{
  return static_cast<long long>(value) * value;
}

// Of threads whose call ends as `expected`, and then with the right result.
unsigned count_calls(cudaStream_t stream, unsigned threads, const square& function, host_call_status expected,
                     bool shares = false)
{
  return count_threads(stream, threads, [=, call = function.ref()] __device__(unsigned thread) {
    const int value   = shares ? 7 : static_cast<int>(thread);
    const auto result = shares ? call.call_shared(value) : call(value);
    return result.status == expected && result.value == (result ? static_cast<long long>(value) * value : 0);
  });
}

TEST_F(HostFunction, EveryThreadOfAGridLargerThanTheGpuGetsItsOwnResult)
{
  const square function{squared};
  EXPECT_EQ(count_calls(stream, 400000, function, host_call_status::success), 400000U);
}

TEST_F(HostFunction, ManyThreadsShareOneRequest)
{
  std::atomic<unsigned> calls{0};
  const square function{[&](int value) {
    ++calls;
    std::this_thread::sleep_for(2ms);
    return squared(value);
  }};
  EXPECT_EQ(count_calls(stream, huge_grid, function, host_call_status::success, true), huge_grid);
  EXPECT_LT(calls, 200U);
}

TEST_F(HostFunction, ThrowingOrSilentHostGivesErrors)
{
  square throwing{[](int /*value*/) -> long long { throw std::domain_error{"no"}; }};
  EXPECT_EQ(count_calls(stream, 1000, throwing, host_call_status::threw), 1000U);
  EXPECT_THROW(std::rethrow_exception(throwing.take_exception()), std::domain_error);

  std::promise<void> release;
  const square silent{[released = release.get_future().share()](int value) {
                        released.wait_for(20s);
                        return squared(value);
                      },
                      200ms};
  EXPECT_EQ(count_calls(stream, huge_grid, silent, host_call_status::timed_out), huge_grid);
  EXPECT_EQ(count_calls(stream, 1000, silent, host_call_status::timed_out, true), 1000U);
  release.set_value();
  std::this_thread::sleep_for(100ms);
  EXPECT_EQ(count_calls(stream, 1000, silent, host_call_status::success), 1000U);
}

void call_many_times(cudaStream_t stream, square::ref_type call)
{
  launch(stream, 64, [=] __device__(unsigned /*thread*/) {
    for (int round = 0; round < 100; ++round)
    {
      static_cast<void>(call(round));
    }
  });
}

TEST_F(HostFunction, DestructorServesARunningKernelToItsEnd)
{
  int calls = 0;
  {
    const square function{[&](int /*value*/) { return ++calls; }};
    call_many_times(stream, function.ref());
  }
  EXPECT_EQ(calls, 6400);
}

TEST_F(HostFunction, WorksWithBlockingLaunchesAndOutlivesAReset)
{
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1); // For the new process, which starts CUDA afresh.
  expect_in_new_process([] {
    const square function{squared};
    const bool right = count_calls(nullptr, 1000, function, host_call_status::success) == 1000;
    check(cudaDeviceReset());
    std::this_thread::sleep_for(20ms);
    return right;
  });
  unsetenv("CUDA_LAUNCH_BLOCKING");
}

struct guarded
{
  cuda::kernel_mutex<> plain;
  cuda::kernel_shared_mutex<> shared;
  unsigned count;
  unsigned first_twin;
  unsigned second_twin;
};

// Lanes of one warp are readers and writers, in different branches, and the holder sleeps while its siblings wait.
unsigned count_whole_reads(cudaStream_t stream, unsigned threads, guarded* data)
{
  return count_threads(stream, threads, [=] __device__(unsigned thread) {
    constexpr cuda::std::chrono::seconds limit{5};
    __shared__ cuda::kernel_mutex<cuda::thread_scope_block> near;
    __shared__ unsigned in_block;
    if (threadIdx.x == 0)
    {
      memset(static_cast<void*>(&near), 0, sizeof(near));
      in_block = 0;
    }
    __syncthreads();
    {
      const cuda::kernel_lock_guard counting{near, limit};
      ++in_block;
    }
    bool whole = true;
    if (thread % 37 == 0)
    {
      const cuda::kernel_lock_guard writing{data->shared, limit};
      ++data->first_twin;
      __nanosleep(100);
      ++data->second_twin;
    }
    else
    {
      const cuda::kernel_shared_guard reading{data->shared, limit};
      whole = data->first_twin == data->second_twin;
    }
    if (thread % 1024 < 64)
    {
      const cuda::kernel_lock_guard counting{data->plain, limit};
      ++data->count;
    }
    __syncthreads();
    return whole && in_block == blockDim.x;
  });
}

TEST_F(KernelMutex, LanesOfOneWarpAndAGridLargerThanTheGpuTakeTurns)
{
  constexpr unsigned threads = 37 * 1024 * 8;
  const device_array<guarded> data{1};
  EXPECT_EQ(count_whole_reads(stream, threads, data.get()), threads);
  const auto after = data.read();
  EXPECT_EQ(after.front().count, threads / 16);
  EXPECT_EQ(after.front().second_twin, threads / 37);
}

} // namespace
} // namespace test
