// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What every owner of device memory promises: of contexts, of a reset, and of captures.

#include "../support/beside_capture.h"
#include "../support/gpu_test.h"
#include "../support/own_context.h"
#include "support/owners.h"

#include <thrust/system/cuda/stream_vector.h>

namespace test
{
namespace
{

using Owners = GpuTest;

#if CUDART_VERSION >= 12050
TEST_F(Owners, WaitForAContextInWhichTheyWereMadeOrUsedOrAreDestroyed)
{
  const own_context context;
  const stream_owner own = make_stream();
  own_context::step_out();
  for (const owner_kind& kind : owner_kinds())
  {
    for (const std::string step : {"made", "used", "destroyed"})
    {
      SCOPED_TRACE(kind.name + " " + step);
      const auto take = [&](const char* this_step, auto action) {
        step == this_step ? context.enter() : void();
        action();
        step == this_step ? own_context::step_out() : void();
      };
      any_owner owner;
      take("made", [&] { owner = kind.make(); });
      take("used", [&] { owner.use(step == "used" ? own.get() : stream); });
      context.enter();
      const gate held{own.get(), std::chrono::milliseconds{150}};
      own_context::step_out();
      take("destroyed", [&] { owner = {}; });
      EXPECT_FALSE(held.is_shut());
    }
  }
  EXPECT_EQ(default_pool().statistics().in_use_bytes, 0U);
}

TEST_F(Owners, MayOutliveAContextThatUsedThem)
{
  std::vector<any_owner> owners;
  {
    const own_context context;
    const stream_owner own = make_stream();
    for (const owner_kind& kind : owner_kinds())
    {
      owners.emplace_back(kind.make()).use(own.get());
    }
  }
  const own_context heir;
  owners.clear();
  EXPECT_EQ(default_pool().statistics().in_use_bytes, 0U);
}

TEST_F(Owners, StatisticsWaitForTheDefaultStreamOfTheCallersContext)
{
  const own_context context;
  const cuda::mr::heap heap{mib};
  const gate held{cudaStreamLegacy, gate::brief};
  EXPECT_EQ(heap.statistics(cudaStreamLegacy).live_blocks, 0U);
  EXPECT_FALSE(held.is_shut());
}

TEST_F(Owners, StreamVectorWaitsForTheContextOfItsDefaultStream)
{
  const own_context context;
  std::optional<thrust::cuda::stream_vector<int>> values{std::in_place, 10, thrust::cuda::no_init, cudaStreamLegacy};
  const gate held{cudaStreamLegacy, gate::brief};
  own_context::step_out();
  values.reset();
  EXPECT_FALSE(held.is_shut());
}
#endif

TEST_F(Owners, LeaveNothingInUseAfterADeviceReset)
{
  expect_in_new_process([] {
    std::vector<any_owner> owners;
    for (const owner_kind& kind : owner_kinds())
    {
      owners.push_back(kind.make());
    }
    std::optional<cuda::mr::arena> on_a_stream{std::in_place, mib, cudaStreamLegacy};
    check(cudaDeviceReset());
    owners.clear();
    on_a_stream.reset();
    const bool none_in_use = default_pool().statistics().in_use_bytes == 0;
    default_pool().trim();
    return none_in_use && default_pool().reserved_bytes() == 0;
  });
}

TEST_F(Owners, HarmNoCaptureInTheirWholeLife)
{
  for (const owner_kind& kind : owner_kinds())
  {
    expect_harmless_to_any_capture(kind.name.c_str(), [&] { kind.make().use(stream); });
  }
  expect_harmless_to_any_capture("growth and statistics", [&] {
    cuda::mr::heap heap{mib, 64 * mib};
    const cuda::mr::arena arena{mib, stream};
    const cuda::gc::heap collected{mib};
    heap.reserve(32 * mib);
    arena.reset(stream);
    EXPECT_FALSE(heap.grow_if_refused(stream));
    EXPECT_EQ(heap.statistics().capacity, heap.capacity());
    EXPECT_EQ(arena.statistics(stream).used_bytes + arena.statistics().used_bytes, 0U);
    EXPECT_EQ(collected.statistics(stream).collections, 0U);
  });
}

TEST_F(Owners, RefuseToWaitForACapturingStream)
{
  cuda::mr::heap heap{mib};
  EXPECT_THAT(refusal_under_capture(stream, [&] { return heap.statistics(stream); }), HasSubstr("outside the capture"));
  EXPECT_THAT(refusal_under_capture(stream, [&] { return heap.grow_if_refused(stream); }), HasSubstr("outside the"));
}

} // namespace
} // namespace test
