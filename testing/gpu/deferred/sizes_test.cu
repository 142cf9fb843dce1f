// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Sizes of every kind, and bad ones.

#include "gpu/support/runtime_spy.h"
#include "pipeline.cuh"

#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>

namespace test
{
namespace
{

using DeferredSize = GpuTest;

template <class Size>
void expect_to_count(cudaStream_t stream)
{
  stream_vector<unsigned> in(120, 1U, stream);
  stream_vector<unsigned> out(120, stream);
  stream_vector<Size> sizes({100, 9, 9}, stream);
  deferred::copy_if(in.policy(), deferred_range{in, sizes.data()}, deferred_range{out, sizes.data() + 1},
                    is_odd_value{});
  EXPECT_THAT(sizes.to_host(), testing::ElementsAre(100, 100, 9));
  if constexpr (std::is_signed_v<Size>)
  {
    sizes[0] = -3;
    deferred::copy(in.policy(), deferred_range{in, sizes.data()}, deferred_range{out, sizes.data() + 1});
    EXPECT_THAT(sizes.to_host(), testing::ElementsAre(-3, 0, 9));
  }
}

TEST_F(DeferredSize, MayBeOfAnyIntegerTypeAndCountsAsZeroIfNegative)
{
  expect_to_count<signed char>(stream);
  expect_to_count<unsigned short>(stream);
  expect_to_count<int>(stream);
  expect_to_count<long long>(stream);
}

TEST_F(DeferredSize, BadOneIsRefusedBeforeAnyLaunch)
{
  stream_vector<unsigned> data(1000, stream);
  device_value<unsigned char> narrow{stream};
  device_value<int> size{stream};
  const auto policy = data.policy();
  const runtime_spy spy;
  const auto refusal = [](const std::function<void()>& call) { return refusal_of<std::logic_error>(call); };
  EXPECT_THAT(refusal([&] { deferred::sort(policy, deferred_range{data, static_cast<int*>(nullptr)}); }),
              HasSubstr("size is null"));
  EXPECT_THAT(refusal([&] { deferred::sort(policy, deferred_range{data.begin(), -1}); }), HasSubstr("-1 is negative"));
  EXPECT_THAT(refusal([&] { deferred::sort(policy, deferred_range{data, narrow.data()}); }),
              HasSubstr("at most 255, but the bound is 1000"));
  EXPECT_THAT(refusal([&] { deferred::sort(policy, deferred_range{data.begin(), 1ULL << 31U}); }),
              HasSubstr("split the range"));
  EXPECT_THAT(refusal([&] { deferred::copy(policy, data, deferred_range{data.begin(), 9, narrow.data()}); }),
              HasSubstr("at most 255"));
  EXPECT_THAT(refusal([&] { deferred::copy(policy, data, deferred_range{data, std::as_const(size).data()}); }),
              HasSubstr("size is const"));
  EXPECT_THAT(refusal([&] { deferred::count_if(policy, data, narrow.data(), is_odd_value{}); }),
              HasSubstr("its result holds at most 255"));
  EXPECT_THAT(refusal([&] { deferred::reduce(policy, data, static_cast<unsigned*>(nullptr)); }),
              HasSubstr("result is null"));
  EXPECT_THAT(refusal([&] { deferred::expand(policy, data, data, low_bits{}, plus_index{}); }), HasSubstr("overlaps"));
  EXPECT_EQ(spy.launches, 0);
}

TEST_F(DeferredSize, ShortfallRemembersTheMostThatDidNotFit)
{
  stream_vector<unsigned> in(1000, 1U, stream);
  stream_vector<unsigned> out(100, stream);
  device_value<int> size{stream};
  device_value<std::size_t> shortfall{stream};
  const deferred_range kept{out, size.data(), shortfall.data()};
  for (const auto& [count, expected] : {std::pair{100, 0}, {300, 300}, {200, 300}, {50, 300}})
  {
    deferred::copy_if(in.policy(), deferred_range{in.begin(), count}, kept, is_odd_value{});
    EXPECT_EQ(size.get(), count);
    EXPECT_EQ(shortfall.get(), expected);
  }
}

struct a_billion
{
  __device__ int operator()(unsigned /*value*/) const
  {
    return 1'000'000'000;
  }
};

TEST_F(DeferredSize, ExpansionSaysWhatItNeededAsFarAsTheTypeGoes)
{
  stream_vector<unsigned> in(5000, stream);
  stream_vector<unsigned> out(20'000, stream);
  device_value<int> narrow{stream};
  device_value<std::size_t> whole{stream};
  deferred::expand(in.policy(), in, deferred_range{out, narrow.data(), whole.data()}, a_billion{}, plus_index{});
  EXPECT_EQ(narrow.get(), INT_MAX);
  EXPECT_EQ(whole.get(), 5'000'000'000'000U);
  EXPECT_EQ(out.back(), 19'999U);
}

TEST_F(DeferredSize, LargestBoundIsCountedToItsEnd)
{
  constexpr int most = 2'000'000'000;
  stream_vector<unsigned> out(1, stream);
  device_value<int> odd{stream};
  device_value<int> kept{stream};
  const deferred_range all{thrust::counting_iterator<unsigned>{0}, most};
  deferred::count_if(out.policy(), all, odd.data(), is_odd_value{});
  deferred::copy_if(out.policy(), all, deferred_range{out, kept.data()}, is_odd_value{});
  EXPECT_EQ(odd.get(), most / 2);
  EXPECT_EQ(kept.get(), most / 2);
}

// A block seldom starts so late that it would see the overwritten value, so the next two tests count the copies too.
template <class Call>
int copies_in(Call call)
{
  const runtime_spy spy;
  call();
  return spy.copies;
}

TEST_F(DeferredSize, InputsAndOutputsMayShareOne)
{
  stream_vector<unsigned> in(1U << 22U, 3U, stream);
  stream_vector<unsigned> out(1U << 22U, stream);
  device_value<int> size{stream};
  const deferred_range from{in, size.data()};
  const deferred_range to{out, size.data()};
  for (int round = 0; round < 50; ++round)
  {
    size.set(200);
    ASSERT_EQ(copies_in([&] { deferred::expand(in.policy(), from, to, low_bits{}, plus_index{}); }), 1);
    ASSERT_EQ(copies_in([&] { deferred::reduce(in.policy(), from, size.data()); }), 1);
    ASSERT_EQ(size.get(), 200 * 3 * 3);
  }
}

TEST_F(DeferredSize, InitialValueMayBeAnElementThatTheCallOverwrites)
{
  constexpr unsigned count = 3'000'000;
  stream_vector<unsigned> ids(count, 7U, stream);
  EXPECT_EQ(copies_in([&] { deferred::sequence(ids.policy(), ids, ids.data() + 5); }), 1);
  EXPECT_EQ(ids.back(), 7 + count - 1);
}

TEST_F(DeferredSize, IndexOutsideARangeTouchesNothing)
{
  const stream_vector<int> map({2, 7, -1, 0}, stream);
  thrust::device_vector<unsigned> values{10, 11, 12, 13};
  stream_vector<unsigned> out(4, 1U, stream);
  device_value<int> size{stream};
  deferred::gather(out.policy(), map, deferred_range{values.begin(), 3}, out);
  EXPECT_THAT(out.to_host(), testing::ElementsAre(12, 1, 1, 10));
  deferred::scatter(out.policy(), values, map, deferred_range{out.begin(), 2, size.data()});
  EXPECT_THAT(out.to_host(), testing::ElementsAre(13, 1, 1, 10));
  EXPECT_EQ(size.get(), INT_MAX);
}

} // namespace
} // namespace test
