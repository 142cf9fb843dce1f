// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "gpu/support/beside_capture.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/pinned.h"
#include "gpu/support/tracked.cuh"

#include <thrust/copy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/stream_vector.h>

#include <deque>
#include <list>
#include <numeric>

namespace test
{
namespace
{

using ::testing::Each;
using ::testing::ElementsAre;

class HostCopy : public GpuTest
{
protected:
  using vector = thrust::cuda::stream_vector<int>;

  // Warms `call` up. Then the device's elements become `value` behind a gate, so that a copy out of order shows.
  template <class Call>
  void after_gate(vector& device, int value, Call call)
  {
    device.assign(device.size(), 0);
    call();
    const gate held{stream, std::chrono::milliseconds{50}};
    device.assign(device.size(), value);
    call();
  }
};

TEST_F(HostCopy, ToAnyHostRangeFollowsTheStreamAndIsCompleteOnReturn)
{
  vector device(3, stream);
  std::vector<int> same(3);
  after_gate(device, 1,
             [&] { EXPECT_EQ(thrust::copy(device.policy(), device.begin(), device.end(), same.begin()), same.end()); });
  EXPECT_THAT(same, Each(1));
  after_gate(device, 2, [&] { thrust::copy_n(thrust::cuda::par.on(stream), device.data().get(), 2, same.data()); });
  EXPECT_THAT(same, ElementsAre(2, 2, 1));

  thrust::host_vector<double> wider(3);
  after_gate(device, 3, [&] { thrust::copy(device.policy(), device.rbegin(), device.rend(), wider.begin()); });
  EXPECT_THAT(wider, Each(3.0));
  std::list<int> list;
  after_gate(device, 4, [&] { thrust::copy_n(device.policy(), device.begin(), 2, std::back_inserter(list)); });
  EXPECT_THAT(list, ElementsAre(0, 0, 4, 4));

  thrust::copy_n(thrust::cuda::par_nosync(default_pool()).on(stream), thrust::counting_iterator<int>{5}, 3,
                 same.begin());
  EXPECT_THAT(same, ElementsAre(5, 6, 7));
}

TEST_F(HostCopy, FromAnyHostRangeFollowsTheStreamAndLeavesTheSourceFreeOnReturn)
{
  vector device(3, stream);
  const auto upload = [&](auto source, auto to) {
    after_gate(device, -1, [&] {
      std::iota(source.begin(), source.end(), 1);
      EXPECT_TRUE(thrust::copy(device.policy(), source.cbegin(), source.cend(), to) == to + 3);
      std::fill(source.begin(), source.end(), 0);
    });
    return device.to_host();
  };
  EXPECT_THAT(upload(std::vector<int>(3), device.begin()), ElementsAre(1, 2, 3));
  EXPECT_THAT(upload(std::vector<short>(3), device.data().get()), ElementsAre(1, 2, 3));
  EXPECT_THAT(upload(thrust::host_vector<int>(3), device.rbegin()), ElementsAre(3, 2, 1));
  EXPECT_THAT(upload(std::list<int>(3), device.begin()), ElementsAre(1, 2, 3));
}

TEST_F(HostCopy, HostRangesThatAreReversedOrInPiecesNeverReachAKernel)
{
  vector device(3, stream);
  const auto there_and_back = [&](const auto& first, const auto& result) {
    thrust::copy_n(device.policy(), first, 3, device.begin());
    EXPECT_TRUE(thrust::copy(device.policy(), device.begin(), device.end(), result) == result + 3);
  };
  std::vector<int> array{0, 1, 2};
  thrust::host_vector<int> thrusts(3);
  std::deque<int> pieces(3);
  std::vector<bool> bits(3);
  there_and_back(array.crbegin(), pieces.begin());
  EXPECT_THAT(pieces, ElementsAre(2, 1, 0));
  there_and_back(pieces.cbegin(), thrusts.rbegin());
  EXPECT_THAT(thrusts, ElementsAre(0, 1, 2));
  there_and_back(thrusts.crbegin(), bits.begin());
  EXPECT_THAT(bits, ElementsAre(true, true, false));
  there_and_back(bits.cbegin(), array.rbegin());
  EXPECT_THAT(array, ElementsAre(0, 1, 1));
  there_and_back(std::make_move_iterator(array.begin()), pieces.rbegin());
  EXPECT_THAT(pieces, ElementsAre(1, 1, 0));
}

TEST_F(HostCopy, ElementsThatAreMoreThanBytesAreAssigned)
{
  const std::vector<tracked> source{1, 2};
  std::vector<tracked> result(2);
  thrust::cuda::stream_vector<tracked> device(2, stream);
  thrust::copy(device.policy(), source.begin(), source.end(), device.begin());
  thrust::copy(device.policy(), device.begin(), device.end(), result.begin());
  EXPECT_EQ(result[1].value, 2);
}

TEST_F(HostCopy, PinnedMemoryIsInStreamOrderWithNoWaitAndCanBeCaptured)
{
  const auto pinned = make_pinned<int>(4);
  int* const host   = pinned.get();
  vector device(2, stream);
  const auto there_and_back = [&] {
    thrust::copy_n(device.policy(), host, 2, device.begin());
    thrust::copy(device.policy(), device.begin(), device.end(), host + 2);
  };
  gate held{stream};
  there_and_back();
  EXPECT_TRUE(held.is_shut());
  host[1] = 7;
  held.open();
  check(cudaStreamSynchronize(stream));
  EXPECT_EQ(host[3], 7);

  const graph captured{stream, there_and_back};
  host[1] = 8;
  captured.launch(stream);
  check(cudaStreamSynchronize(stream));
  EXPECT_EQ(host[3], 8);
}

TEST_F(HostCopy, PageableMemoryIsRefusedUnderCaptureAndHarmsNoOtherCapture)
{
  vector device(3, 1, stream);
  std::vector<int> same(3);
  thrust::host_vector<double> wider(3);
  std::list<int> list(3);
  const auto check_copy = [&](bool is_refused, auto copy) {
    expect_harmless_to_any_capture("copy", copy);
    EXPECT_TRUE(!is_refused || refusal_under_capture(stream, copy).find("or use pinned memory") != std::string::npos);
  };
  int reaches = 0;
  check(cudaDeviceGetAttribute(&reaches, cudaDevAttrPageableMemoryAccess, 0));
  const bool is_out_of_reach = reaches == 0;
  check_copy(is_out_of_reach, [&] { thrust::copy(device.policy(), same.data(), same.data() + 3, device.begin()); });
  check_copy(is_out_of_reach, [&] { thrust::copy(device.policy(), device.rbegin(), device.rend(), wider.begin()); });
  check_copy(true, [&] { thrust::copy(device.policy(), list.cbegin(), list.cend(), device.begin()); });
}

TEST_F(HostCopy, NothingIsNoWorkAndTwoHostRangesAreCopied)
{
  const auto policy = thrust::cuda::par_nosync.on(stream);
  const std::vector<int> none;
  vector device(stream);
  const graph empty{stream,
                    [&] { EXPECT_EQ(thrust::copy(policy, none.begin(), none.end(), device.begin()), device.end()); }};

  const std::vector<int> source{1, 2};
  std::vector<int> result(2);
  thrust::copy(policy, source.begin(), source.end(), result.begin());
  EXPECT_EQ(result, source);
  std::list<int> list(2);
  thrust::copy(policy, source.rbegin(), source.rend(), list.begin());
  thrust::copy(policy, list.cbegin(), list.cend(), result.data());
  EXPECT_THAT(result, ElementsAre(2, 1));
}

using HostCopyCapture = GpuWithPoolsTest;

TEST_F(HostCopyCapture, AGraphsOwnMemoryIsNotTakenForTheHosts)
{
  thrust::cuda::stream_vector<int> result(3, stream);
  const graph captured{stream, [&] {
                         const thrust::cuda::stream_vector<int> inside(3, 5, stream);
                         thrust::copy_n(inside.policy(), inside.data().get(), 3, result.data().get());
                       }};
  captured.launch(stream);
  EXPECT_THAT(result.to_host(), Each(5));
}

} // namespace
} // namespace test
