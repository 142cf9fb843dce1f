// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "gpu/support/device_backend.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/tracked.cuh"
#include "support/recorder.h"

#include <thrust/detail/temporary_array.h>
#include <thrust/device_vector.h>
#include <thrust/system/cuda/stream_vector.h>

namespace test
{
namespace
{

// Runs `life` behind a gate, over memory that is overwritten when freed.
class ElementLifetime : public GpuTest
{
protected:
  template <class Life>
  void expect_in_stream_order(Life life)
  {
    device_backend memory;
    recorder calls{memory};
    life(dual_allocator{calls});
    const int live_before = read_counter(live_objects);
    {
      const gate held{stream};
      life(dual_allocator{calls});
      EXPECT_TRUE(held.is_shut());

      // Nothing may have run on another stream.
      int live_now = 0;
      check(cudaMemcpyFromSymbol(&live_now, live_objects, sizeof live_now));
      EXPECT_EQ(live_now, live_before);
    }
    EXPECT_EQ(read_counter(live_objects), live_before);
    EXPECT_EQ(read_counter(lifetime_faults), 0);
    EXPECT_TRUE(calls.saw_only(stream));
  }
};

TEST_F(ElementLifetime, TemporaryArrayConstructsAndDestroysInStreamOrderWhileUnwinding)
{
  expect_in_stream_order([&](dual_allocator allocator) {
    auto policy       = thrust::cuda::par_nosync(allocator).on(stream);
    const auto unwind = [&] {
      const thrust::detail::temporary_array<tracked, decltype(policy)> array(policy, 1000);
      throw std::logic_error("unwind");
    };
    EXPECT_THROW(unwind(), std::logic_error);
  });
}

TEST_F(ElementLifetime, ContiguousStorageConstructsAndDestroysInStreamOrder)
{
  expect_in_stream_order([&](dual_allocator source) {
    using allocator = thrust::cuda::stream_allocator<tracked, dual_allocator>;
    thrust::detail::contiguous_storage<tracked, allocator> storage(1000, allocator{stream, source});
    storage.value_initialize_n(storage.begin(), storage.size());
    storage.destroy(storage.begin(), storage.end());
  });
}

TEST_F(ElementLifetime, StreamVectorDestroysEachElementOnce)
{
  expect_in_stream_order([&](dual_allocator source) {
    thrust::cuda::stream_vector<tracked, dual_allocator> vector(100, stream, source);
    vector.resize(300, tracked{5});
    vector.erase(vector.begin() + 10, vector.begin() + 20);
    auto copy = vector;
    copy.resize(7);
    vector = copy;
  });
}

TEST_F(ElementLifetime, DeviceVectorConstructsTheElementsThatItFillsOrCopies)
{
  const int live_before = read_counter(live_objects);
  const thrust::device_vector<tracked> filled(100, tracked{5});
  const thrust::device_vector<tracked> copied(filled.begin(), filled.end());
  EXPECT_EQ(read_counter(live_objects), live_before + 200);
}

TEST_F(ElementLifetime, ElementsCrossToAndFromTheHost)
{
  const thrust::cuda::stream_vector<tracked> vector({tracked{1}, tracked{2}}, stream);
  EXPECT_EQ(vector.back().value, 2);
  EXPECT_EQ(vector.to_host()[0].value, 1);
  EXPECT_EQ(read_counter(lifetime_faults), 0);
}

} // namespace
} // namespace test
