// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// What a program that was written for device_vector asks of stream_vector.

#include "gpu/support/beside_capture.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/pinned.h"
#include "gpu/support/runtime_spy.h"

#include <thrust/device_vector.h>
#include <thrust/system/cuda/stream_vector.h>

#include <sstream>

namespace test
{
namespace
{

using ::testing::Each;
using ::testing::ElementsAre;
using ported     = thrust::cuda::stream_vector<int>;
using VectorPort = GpuTest;

template <class T, class = void>
constexpr bool is_printable = false;

template <class T>
constexpr bool is_printable<T, std::void_t<decltype(std::declval<std::ostream&>() << std::declval<T>())>> = true;

// Written for device_vector. It prints all that it sees.
template <class Vector>
std::string ordinary_program()
{
  std::ostringstream seen;
  const auto print = [&](const thrust::host_vector<int>& values) {
    std::copy(values.begin(), values.end(), std::ostream_iterator<int>{seen, " "});
    seen << '\n';
  };
  const std::vector<int> numbers{5, 6, 7, 8};
  const thrust::host_vector<int> host = numbers;
  Vector values                       = host;
  print(Vector(2));
  print(Vector(2, 0)); // NOLINT(modernize-use-nullptr): to device_vector it is a value.
  print(Vector(2, 9));
  print(Vector(2, {}));
  print(Vector(numbers.begin() + 1, numbers.end()));
  print(Vector(values.crbegin(), values.crend()));

  values[0] += 10;
  values[0] -= values[1];
  values[1] *= 7;
  values[1] /= 2;
  values[2] %= 4;
  values[2] <<= 4;
  values[3] >>= 1;
  (values[3] |= 3) ^= 1;
  values.front() &= 12;
  ++values.back();
  --values[2];
  values[1]--; // Stock's gives the later value.
  seen << values[0]++ << ' ' << values[2] << ' ' << (&values[3] - values.data()) << '\n';
  auto first = values[0];
  auto last  = values[3];
  using std::swap;
  swap(first, last);
  values[1].swap(last);
  print(values);

  seen << (values == host) << (host != values) << (values == Vector(values)) << (values == Vector(1));
  values = numbers;
  seen << (values == host) << (numbers == values) << (Vector() == Vector()) << '\n';
  thrust::host_vector<double> wider;
  wider = values;
  seen << wider[3];
  return seen.str();
}

TEST_F(VectorPort, ChangingTheTypesNameIsTheWholePort)
{
  EXPECT_EQ(ordinary_program<ported>(), ordinary_program<thrust::device_vector<int>>());
}

TEST_F(VectorPort, AStreamIsNeverTakenForAValue)
{
  const thrust::cuda::stream_vector<bool> flags(2, stream);
  EXPECT_EQ(flags.stream(), stream);
  EXPECT_THAT(std::vector<bool>(flags), Each(false));
  EXPECT_THAT(thrust::cuda::stream_vector<bool>(2, true).to_host(), Each(true));
  EXPECT_TRUE(ported(0).empty());
  EXPECT_EQ(thrust::cuda::stream_vector<int2>(2, {3, 4}).to_host()[1].y, 4);
  EXPECT_EQ(ported(3, thrust::cuda::no_init).size(), 3);
}

TEST_F(VectorPort, ADerivedClassIsStillMovedAndAnyElementCanBePrintedByATest)
{
  struct column : ported
  {
    using ported::ported;
  };
  column first(3, stream);
  const auto storage = first.data();
  const ported second(std::move(first));
  EXPECT_EQ(second.data(), storage);

  enum class colour : unsigned char
  {
    red
  };
  static_assert(!is_printable<thrust::cuda::stream_vector<colour>::reference> && is_printable<ported::reference>);
}

TEST_F(VectorPort, CompoundAssignmentDoesNotWaitAndCanBeCaptured)
{
  ported values(1, stream);
  ++(values[0] += 1);
  gate held{stream};
  ++(values[0] += 10);
  EXPECT_TRUE(held.is_shut());
  held.open();
  const graph captured{stream, [&] { values[0] += 100; }};
  captured.launch(stream);
  captured.launch(stream);
  EXPECT_EQ(values[0]--, 213);
  EXPECT_EQ(values[0], 212);
}

TEST_F(VectorPort, ExchangesWithADeviceVectorFollowBothStreamsAndAreComplete)
{
  thrust::device_vector<int> plain(1000, 1);
  ported values(plain, stream);
  const auto change_behind_gate = [&](int value, auto then) {
    const gate held{default_handle(), std::chrono::milliseconds{50}};
    thrust::fill(thrust::cuda::par_nosync, plain.begin(), plain.end(), value);
    then();
  };
  for (int value = 2; value < 6; value += 2) // The first turn loads the kernels.
  {
    change_behind_gate(value, [&] { values = plain; });
    EXPECT_THAT(values.to_host(), Each(value));
    values.assign(1000, value + 1);
    change_behind_gate(value + 1, [&] { EXPECT_TRUE(plain == values); });
  }
  {
    const gate held{stream, std::chrono::milliseconds{50}};
    values   = plain;
    plain[0] = 0;
    EXPECT_EQ(values[0], 5);
  }
  const gate held{stream, std::chrono::milliseconds{50}};
  values.assign(1000, 7);
  plain = values;
  EXPECT_EQ(plain[999], 7);
  EXPECT_TRUE(thrust::device_vector<double>(1000, 7.5) != values);
}

TEST_F(VectorPort, OneOfAnotherTypeOrStreamIsCopiedAndComparedInOrder)
{
  const stream_owner other = make_stream();
  thrust::cuda::stream_vector<short> narrow(3, 1, other.get());
  ported values = narrow;
  EXPECT_EQ(values.stream(), other.get());
  values.set_stream(stream);
  narrow.assign(3, 1);
  EXPECT_TRUE(values == narrow);
  const gate held{other.get(), gate::brief};
  narrow.assign(3, 2);
  values = narrow;
  EXPECT_TRUE(held.is_shut());
  narrow.assign(3, 3);
  EXPECT_THAT(values.to_host(), Each(2));

  const gate again{other.get(), std::chrono::milliseconds{50}};
  narrow.assign(3, 2);
  EXPECT_TRUE(values == narrow);
}

TEST_F(VectorPort, SpansViewItAndFillItFromAnyMemory)
{
  static_assert(!std::is_convertible_v<ported, cuda::std::span<const int>>);
  static_assert(!std::is_convertible_v<const ported&, cuda::std::span<int>>);
  std::vector<int> host{1, 2, 3};
  ported values(cuda::std::span<int>{host.data(), host.size()}, stream);
  const cuda::std::span<int> view = values;
  EXPECT_EQ(view.data(), values.data().get());
  const std::vector<int> back = ported(view.last(2), stream);
  EXPECT_THAT(back, ElementsAre(2, 3));
  values = view.last(2);
  EXPECT_NE(values.data().get(), view.data());
  EXPECT_TRUE(values == back);
}

TEST_F(VectorPort, AnUploadIsOneCopyAndLeavesEvenPinnedMemoryFreeOnReturn)
{
  const auto pinned = make_pinned<int>(3);
  ported values(3, stream);
  std::fill_n(pinned.get(), 3, 4);
  const gate held{stream, std::chrono::milliseconds{50}};
  const runtime_spy spy;
  values.assign(pinned.get(), pinned.get() + 3);
  std::fill_n(pinned.get(), 3, 0);
  EXPECT_EQ(spy.copies + spy.launches, 1);
  EXPECT_THAT(values.to_host(), Each(4));
}

TEST_F(VectorPort, WhatMustWaitIsRefusedUnderCaptureAndLosesNothing)
{
  const thrust::device_vector<int> plain(3, 1);
  const std::vector<int> host(3, 1);
  ported values(3, 2, stream);
  const ported eager(3, 2);
  const auto refused = [&](auto call) { EXPECT_THAT(refusal_under_capture(stream, call), HasSubstr("must wait")); };
  refused([&] { values = plain; });
  refused([&] { values = host; });
  refused([&] { return thrust::device_vector<int>(values); });
  refused([&] { return std::vector<int>(values); });
  refused([&] { return eager == values; });
  refused([&] { return values[0]++; });
  EXPECT_THAT(values.to_host(), ElementsAre(2, 2, 2));
  expect_harmless_to_any_capture("exchanges", [&] {
    values = plain;
    EXPECT_TRUE(values == plain);
  });
}

} // namespace
} // namespace test
