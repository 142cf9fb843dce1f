// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The model's device memory is the host's, so threads stand in for kernels.

#include "fake_device_test.h"
#include "support/threads.h"

#include <cuda/host_function>
#include <cuda/kernel_mutex>

#include <future>

namespace test
{
namespace
{

using namespace std::chrono_literals;
using cuda::host_call_status;

class HostFunction : public FakeDeviceTest
{};

TEST_F(HostFunction, EveryThreadGetsTheResultOfItsOwnArguments)
{
  using triple = cuda::std::array<double, 3>;
  int calls    = 0;
  const cuda::host_function<triple(char, long, short)> function{[&](char a, long b, short c) {
    ++calls;
    return triple{static_cast<double>(a), static_cast<double>(b), static_cast<double>(c)};
  }};
  on_threads(80, [&](int thread) {
    for (long round = 0; round < 5; ++round)
    {
      const auto result = function.ref()(static_cast<char>(thread), round << 40, -3);
      EXPECT_TRUE(result
                  && result.value == (triple{static_cast<double>(thread), static_cast<double>(round << 40), -3}));
    }
  });
  EXPECT_EQ(calls, 400);
}

TEST_F(HostFunction, ThreadsThatComeDuringASharedCallGetItsResult)
{
  std::atomic<int> arrived{0};
  int calls = 0;
  const cuda::host_function<int()> function{[&] {
    for (int look = 0; look < 5000 && arrived < 8; ++look)
    {
      std::this_thread::sleep_for(1ms);
    }
    std::this_thread::sleep_for(200ms);
    return ++calls;
  }};
  on_threads(8, [&](int /*thread*/) {
    ++arrived;
    EXPECT_EQ(function.ref().call_shared().value, 1);
  });
  EXPECT_EQ(function.ref().call_shared().value, 2);
}

TEST_F(HostFunction, HandlerThatThrowsGivesAnErrorAndTheHostItsException)
{
  cuda::host_function<void(int)> function{
    [](int value) { static_cast<void>(std::string{}.at(static_cast<std::size_t>(value))); }};
  EXPECT_EQ(function.ref()(1).status, host_call_status::threw);
  EXPECT_EQ(function.ref().call_shared(1).status, host_call_status::threw);
  EXPECT_THROW(std::rethrow_exception(function.take_exception()), std::out_of_range);
  EXPECT_EQ(function.take_exception(), nullptr);
  EXPECT_THROW(cuda::host_function<void()>{nullptr}, std::invalid_argument);
}

TEST_F(HostFunction, HostThatDoesNotAnswerTimesOutOnceAndALateAnswerIsNotTaken)
{
  std::promise<void> release;
  const cuda::host_function<int(int)> function{[released = release.get_future().share()](int value) {
                                                 released.wait_for(30s);
                                                 return value;
                                               },
                                               300ms};
  on_threads(3, [&](int /*thread*/) {
    for (int call = 0; call < 1000; ++call)
    {
      ASSERT_EQ(function.ref()(-1).status, host_call_status::timed_out);
    }
  });
  release.set_value();
  int answered = 0;
  for (const auto end = std::chrono::steady_clock::now() + 20s;
       answered < 200 && std::chrono::steady_clock::now() < end;)
  {
    if (const auto result = function.ref()(answered))
    {
      ASSERT_EQ(result.value, answered++);
    }
  }
  EXPECT_EQ(answered, 200);
}

TEST_F(HostFunction, HandlerThatKeepsAliveMayOutlastTheDeadline)
{
  const cuda::host_function<void()> function{[&] {
                                               for (int beat = 0; beat < 100; ++beat)
                                               {
                                                 std::this_thread::sleep_for(10ms);
                                                 function.keep_alive();
                                               }
                                             },
                                             400ms};
  EXPECT_TRUE(function.ref()());
}

TEST_F(HostFunction, IdleServerSleepsAndAFailureAtAnyCallLeavesNothing)
{
  {
    const cuda::host_function<void()> function{[] {}};
    std::this_thread::sleep_for(100ms);
    const unsigned before = function.ref().heartbeat();
    const auto start      = std::chrono::steady_clock::now();
    std::this_thread::sleep_for(200ms);
    EXPECT_LT(function.ref().heartbeat() - before, (std::chrono::steady_clock::now() - start) / 1ms);
  }
  for (long successes = 0; successes < 14; ++successes)
  {
    gpu.fail_after(successes, cudaErrorUnknown);
    const std::string refusal = refusal_of<std::exception>([&] {
      const cuda::host_function<void()> function{[] {}};
      gpu.stop_failing();
    });
    EXPECT_EQ(device.registrations, 0) << refusal;
  }
}

TEST(KernelMutex, WritersExcludeEveryoneAndOrderTheirWrites)
{
  cuda::kernel_shared_mutex<> shared{};
  cuda::kernel_mutex<> plain{};
  std::pair<int, int> twins;
  int count = 0;
  on_threads(4, [&](int /*thread*/) {
    for (int round = 0; round < 2000; ++round)
    {
      if (round % 4 == 0)
      {
        const cuda::kernel_lock_guard writing{shared};
        twins = {twins.first + 1, twins.second + 1};
      }
      else
      {
        const cuda::kernel_shared_guard reading{shared};
        EXPECT_EQ(twins.first, twins.second);
      }
      const cuda::kernel_lock_guard counting{plain};
      ++count;
    }
  });
  EXPECT_EQ(twins.first, 2000);
  EXPECT_EQ(count, 8000);
}

TEST(KernelMutex, ReadersShareAndALockThatIsNeverReleasedStopsItsWaiter)
{
  cuda::kernel_shared_mutex<> lock{};
  lock.lock_shared();
  EXPECT_TRUE(lock.try_lock_shared());
  EXPECT_FALSE(lock.try_lock());
  lock.unlock_shared();
  lock.unlock_shared();
  EXPECT_TRUE(lock.try_lock());
  EXPECT_FALSE(lock.try_lock_shared());
  EXPECT_DEATH(lock.lock(cuda::std::chrono::milliseconds{50}), "not been released for 50 ms");
}

} // namespace
} // namespace test
