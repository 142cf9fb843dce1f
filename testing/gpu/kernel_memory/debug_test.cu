// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Built without NDEBUG.

#include "kernels.cuh"

#include <cuda/arena>
#include <cuda/heap>
#include <cuda/kernel_vector>

namespace test
{
namespace
{

using Stop = GpuTest;

enum class mistake : unsigned char
{
  none,
  too_much,
  double_free,
  foreign_free,
  past_the_end
};

template <class Ref>
void make(mistake which, Ref ref)
{
  launch(nullptr, 100000, [=] __device__(unsigned thread) {
    static_cast<void>(ref.allocate(which == mistake::too_much ? 5000 : 16));
    void* const own = ref.try_allocate(16);
    ref.deallocate(which == mistake::foreign_free ? &thread : own, 16);
    ref.deallocate(which == mistake::double_free ? own : nullptr, 16);
    if (which != mistake::too_much)
    {
      cuda::kernel_vector<unsigned, Ref> elements(ref, 3);
      elements[which == mistake::past_the_end ? 3 : 2] = thread;
    }
  });
}

template <class Owner>
void expect_stop_for(mistake which, const std::string& words)
{
  expect_stop(
    [&] {
      const Owner memory{16 * mib};
      make(which, memory.ref());
    },
    words);
}

TEST_F(Stop, FullAllocatorNamesTheSizeAndTheCapacityOnce)
{
  expect_stop_for<cuda::mr::arena>(mistake::too_much, "cannot allocate 5000 bytes .* an arena of 16777216 bytes");
  expect_stop_for<cuda::mr::heap>(mistake::too_much, "cannot allocate 5000 bytes .* a heap of 16777216 bytes");
}

TEST_F(Stop, DebugBuildCatchesBadFreesAndIndices)
{
  expect_stop_for<cuda::mr::arena>(mistake::double_free, "double free");
  expect_stop_for<cuda::mr::heap>(mistake::double_free, "double free");
  expect_stop_for<cuda::mr::heap>(mistake::foreign_free, "foreign free");
  expect_stop_for<cuda::mr::arena>(mistake::past_the_end, "position 3 is out of range in a kernel_vector of 3");
}

TEST_F(Stop, DebugBuildLetsARightProgramRun)
{
  const cuda::mr::arena scratch{16 * mib};
  const cuda::mr::heap memory{16 * mib};
  for (int round = 0; round < 2; ++round)
  {
    scratch.reset(cudaStreamLegacy);
    make(mistake::none, scratch.ref());
    make(mistake::none, memory.ref());
  }
  EXPECT_EQ(memory.statistics().live_blocks, 200000U);
}

} // namespace
} // namespace test
