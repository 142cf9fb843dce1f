// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A program's first collected heap, where the driver has to compile its kernel. This unit is built as PTX only.

#include "../../support/gpu_test.h"
#include "../../support/runtime_spy.h"
#include "slow_to_compile.cuh"
#include "units.h"

#include <stdexcept>

namespace test
{

__global__ void never_launched(double* value)
{
  slow_to_compile(value);
}

class FirstHeapFromPtx : public GpuTest
{
protected:
  static void SetUpTestSuite()
  {
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    setenv("CUDA_MODULE_LOADING", "LAZY", 1);
  }

  static cuda::gc::heap heap_of_this_unit()
  {
    return cuda::gc::heap{mib};
  }

  using heap_maker = cuda::gc::heap();

  static bool is_idle_at_a_reset(heap_maker* make)
  {
    const cuda::gc::heap collected = make();
    // A reset would race with such a launch, but would not always crash.
    return launches_under_way == 0 && cudaDeviceReset() == cudaSuccess;
  }

  static bool works_after_resets(heap_maker* first, heap_maker* second)
  {
    return is_idle_at_a_reset(first) && is_idle_at_a_reset(second) && first().statistics().collections == 0;
  }

  [[nodiscard]] bool collects_in_a_graph_and_outside(const cuda::gc::heap& collected) const
  {
    const graph captured{stream, [&] { collected.collect(stream); }};
    captured.launch(stream);
    collected.collect(stream);
    return collected.statistics(stream).collections == 2 && cudaGetLastError() == cudaSuccess;
  }
};

TEST_F(FirstHeapFromPtx, MayBeFollowedAtOnceByAReset)
{
  expect_in_new_process([] { return works_after_resets(heap_of_this_unit, heap_of_other_unit); });
}

TEST_F(FirstHeapFromPtx, OfTheOtherUnitMayBeFollowedAtOnceByAReset)
{
  expect_in_new_process([] { return works_after_resets(heap_of_other_unit, heap_of_this_unit); });
}

TEST_F(FirstHeapFromPtx, WithNoCodeForTheDeviceLetsTheNextBeFollowedAtOnceByAReset)
{
  expect_in_new_process([] { return works_after_resets(heap_of_unit_for_an_old_gpu, heap_of_this_unit); });
}

TEST_F(FirstHeapFromPtx, IsMadeWhileAKernelWaitsForTheCaller)
{
  expect_in_new_process([&] {
    gate held{stream, std::chrono::seconds{30}};
    const cuda::gc::heap collected{mib};
    const bool did_not_wait = held.is_shut();
    held.open();
    return did_not_wait;
  });
}

TEST_F(FirstHeapFromPtx, LoadsTheKernelForEveryUnit)
{
  expect_in_new_process([&] {
    static_cast<void>(heap_of_other_unit());
    gate held{stream};
    const cuda::gc::heap collected = heap_of_this_unit();
    const bool was_loaded          = launches_under_way == 0;
    collected.collect(stream);
    const bool did_not_wait = held.is_shut();
    held.open();
    return was_loaded && did_not_wait && collected.statistics(stream).collections == 1;
  });
}

TEST_F(FirstHeapFromPtx, MayComeFromAUnitWithNoCodeForTheDevice)
{
  expect_in_new_process([&] { return collects_in_a_graph_and_outside(heap_of_unit_for_an_old_gpu()); });
}

TEST_F(FirstHeapFromPtx, OfTheOtherUnitDoesNotHideALaunchThatFails)
{
  expect_in_new_process([&] {
    static_cast<void>(heap_of_other_unit());
    const cuda::gc::heap collected = heap_of_plain_cpp(); // It launches nothing by itself.
    runtime_spy spy;
    spy.launch_to_fail = 1;
    try
    {
      collected.collect(stream);
    }
    catch (const std::runtime_error&)
    {
      return spy.launches == 1;
    }
    return false;
  });
}

TEST_F(FirstHeapFromPtx, MayComeFromPlainCpp)
{
  expect_in_new_process([&] { return collects_in_a_graph_and_outside(heap_of_plain_cpp()); });
}

} // namespace test
