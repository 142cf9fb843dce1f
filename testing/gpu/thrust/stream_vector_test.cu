// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "gpu/support/device_backend.h"
#include "gpu/support/gpu_test.h"
#include "support/recorder.h"

#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scan.h>
#include <thrust/system/cuda/stream_vector.h>

#include <list>
#include <random>
#include <thread>

namespace test
{
namespace
{

using ::testing::Each;
using ::testing::ElementsAre;
using thrust::cuda::stream_vector;
using ints = stream_vector<int>;

template <class Vector>
std::vector<int> contents(const Vector& vector)
{
  const auto host = vector.to_host();
  return {host.begin(), host.end()};
}

// Every operation that promises not to wait.
ints build(cudaStream_t stream)
{
  ints zeros(3, stream);
  ints result(thrust::counting_iterator<int>{1}, thrust::counting_iterator<int>{4}, stream);
  result.resize(5, 9);
  result.reserve(1000);
  result.push_back(6);
  result[0] = 7;
  result.insert(result.begin() + 1, zeros.begin(), zeros.end());
  result.erase(result.begin() + 2);
  result.pop_back();
  ints copy = result;
  zeros.assign(2, 1);
  zeros = copy;
  zeros.shrink_to_fit();
  thrust::inclusive_scan(zeros.policy(), zeros.begin(), zeros.end(), zeros.begin());
  return zeros;
}

const std::vector<int> built{7, 7, 7, 9, 12, 21, 30};

using StreamVector = GpuTest;

TEST_F(StreamVector, NoChangeWaits)
{
  build(stream);
  gate held{stream};
  const ints result = build(stream);
  EXPECT_TRUE(held.is_shut());
  held.open();
  EXPECT_EQ(contents(result), built);
}

TEST_F(StreamVector, ReadingWaitsForTheStreamAndGivesTheRightValue)
{
  ints vector(3, 1, cuda::stream_ref{stream});
  const ints& constant  = vector;
  const auto after_gate = [&](int value, auto read) {
    const gate held{stream, std::chrono::milliseconds{50}};
    vector.assign(3, value);
    EXPECT_EQ(read(), value);
  };
  after_gate(2, [&]() -> int { return vector[1]; });
  after_gate(3, [&] { return constant[1]; });
  after_gate(4, [&] { return constant.front(); });
  after_gate(5, [&] { return constant.back(); });
  after_gate(6, [&] { return constant.to_host()[2]; });
}

TEST_F(StreamVector, SetStreamOrdersTheNewAfterTheOldWhichMayThenGo)
{
  build(stream);
  stream_owner first = make_stream();
  ints vector(1000, 1, first.get());
  const gate held{first.get(), gate::brief};
  vector.assign(1000, 2);
  vector.set_stream(stream);
  first.reset();
  EXPECT_TRUE(held.is_shut());
  EXPECT_EQ(vector.stream(), stream);
  EXPECT_THAT(contents(vector), Each(2));
}

TEST_F(StreamVector, CopyToAnotherStreamFollowsEarlierWritesAndPrecedesLaterOnes)
{
  build(stream);
  const stream_owner other = make_stream();
  ints source(1000, 1, stream);
  {
    const gate held{stream, gate::brief};
    source.assign(1000, 2);
    const ints copy(source, other.get());
    EXPECT_THAT(contents(copy), Each(2));
  }
  const gate held{other.get(), gate::brief};
  const ints copy(source, other.get());
  source.assign(1000, 3);
  EXPECT_THAT(contents(copy), Each(2));
}

TEST_F(StreamVector, StreamsGoWithTheStorageInSwapsAndMoves)
{
  const stream_owner other = make_stream();
  device_backend memory;
  recorder calls{memory}; // Checks each free's stream.
  using vector = stream_vector<int, dual_allocator>;
  vector first(10, 1, stream, dual_allocator{calls});
  vector second(20, 2, other.get(), dual_allocator{calls});

  swap(first, second);
  EXPECT_EQ(first.stream(), other.get());
  second = std::move(first);
  EXPECT_THAT(calls.frees, ElementsAre(stream));
  const vector third = std::move(second);
  EXPECT_EQ(third.stream(), other.get());
  EXPECT_EQ(contents(third), std::vector<int>(20, 2));
}

TEST_F(StreamVector, TakesHostAndDeviceRanges)
{
  const std::list<int> list{1, 2, 3};
  const thrust::device_vector<int> device(list.begin(), list.end());
  EXPECT_THAT(contents(ints(list.begin(), list.end(), stream)), ElementsAre(1, 2, 3));
  EXPECT_THAT(contents(ints(device.begin(), device.end(), stream)), ElementsAre(1, 2, 3));
  EXPECT_THAT(contents(ints({4, 5}, stream)), ElementsAre(4, 5));
  EXPECT_THAT(contents(ints(2, 0, stream)), ElementsAre(0, 0));
  EXPECT_TRUE(ints(list.end(), list.end(), stream).to_host().empty());
  EXPECT_EQ(ints(5, thrust::cuda::no_init, stream).size(), 5);
  EXPECT_FALSE(stream_vector<bool>(2, stream)[1]);
  EXPECT_EQ(ints{}.stream(), default_handle());
}

TEST_F(StreamVector, BadInputThrowsAndLosesNothing)
{
  ints vector({1, 2, 3}, stream);
  EXPECT_THROW(static_cast<void>(vector.at(3)), std::out_of_range);
  EXPECT_THROW(vector.erase(vector.end()), std::out_of_range);
  EXPECT_THROW(vector.erase(vector.begin() + 2, vector.begin() + 1), std::out_of_range);
  EXPECT_THROW(ints{}.pop_back(), std::out_of_range);
  EXPECT_THROW(vector.resize(SIZE_MAX), std::bad_alloc);
  EXPECT_THROW(vector.assign(1024 * gib, 0), std::bad_alloc);
  EXPECT_THROW(vector.insert(vector.begin(), SIZE_MAX - 1, 0), std::bad_alloc);
  const graph still_valid{
    stream, [&] { EXPECT_THROW(static_cast<void>(static_cast<int>(vector.front())), thrust::system_error); }};
  const graph also_valid{stream, [&] { EXPECT_THROW((vector = {4, 5}), thrust::system_error); }};
  EXPECT_THROW((stream_vector<int, cuda::mr::stream_pool*>(1, stream)), std::invalid_argument);
  EXPECT_THAT(contents(vector), ElementsAre(1, 2, 3));
}

TEST_F(StreamVector, BracesAreElementsAndNeverAStream)
{
  EXPECT_THAT(contents(ints{3, 1, 0}), ElementsAre(3, 1, 0));
  ints vector(2, stream);
  vector = {};
  EXPECT_EQ(vector.stream(), stream);
  vector         = {1, 2, 3};
  vector.front() = 4;
  vector.back()  = vector[1];
  EXPECT_THAT(contents(vector), ElementsAre(4, 2, 2));
}

TEST_F(StreamVector, AppendingWithinTheCapacityKeepsTheStorage)
{
  ints vector(stream);
  vector.reserve(100);
  const auto storage = vector.data();
  vector.insert(vector.end(), 50, 1);
  vector.push_back(2);
  vector.assign(100, 3);
  EXPECT_EQ(vector.data(), storage);
}

TEST_F(StreamVector, OnAnotherThreadsDefaultStreamIsRefusedUntilMovedAndIsFreedSafely)
{
  build(stream);
  ints moved(1000, 1, cudaStreamPerThread);
  ints dropped(1000, 1, cudaStreamPerThread);
  const gate first{cudaStreamPerThread, gate::brief};
  moved.assign(1000, 2);
  std::thread{[&] {
    EXPECT_THROW(static_cast<void>(moved.to_host()), std::logic_error);
    moved.set_stream(cudaStreamPerThread);
    EXPECT_THAT(contents(moved), Each(2));
  }}.join();

  const gate second{cudaStreamPerThread, gate::brief};
  std::thread{[&] { const ints owner = std::move(dropped); }}.join();
  EXPECT_FALSE(second.is_shut());
}

TEST_F(StreamVector, RandomEditsMatchStdVector)
{
  device_backend memory;
  stream_vector<int, dual_allocator> vector(stream, dual_allocator{memory});
  std::vector<int> model;
  std::mt19937 random{std::random_device{}()};
  for (int edit = 0; edit < 500; ++edit)
  {
    const auto first = static_cast<std::ptrdiff_t>(random() % (model.size() + 1));
    const auto last =
      first + static_cast<std::ptrdiff_t>(random() % (model.size() - static_cast<std::size_t>(first) + 1));
    const std::size_t count = random() % 100;
    const auto kind         = random() % 6;
    const auto apply        = [&](auto& target) {
      switch (kind)
      {
        case 0:
          target.resize(count);
          break;
        case 1:
          target.resize(count, edit);
          break;
        case 2:
          target.push_back(edit);
          break;
        case 3:
          target.insert(target.begin() + first, count, edit);
          break;
        case 4:
          target.erase(target.begin() + first, target.begin() + last);
          break;
        default:
          target.shrink_to_fit();
          break;
      }
    };
    apply(vector);
    apply(model);
    ASSERT_EQ(contents(vector), model) << "edit " << edit << " of kind " << kind;
  }
}

TEST_F(StreamVector, AllocatorServesDeviceVectorAndPolicies)
{
  thrust::device_vector<int, thrust::cuda::stream_allocator<int>> vector(3, 2);
  vector.push_back(2);
  const auto policy = thrust::cuda::par_nosync(thrust::cuda::stream_allocator<char>{});
  thrust::inclusive_scan(policy, vector.begin(), vector.end(), vector.begin());
  EXPECT_EQ(vector[3], 8);
}

using StreamVectorCapture = GpuWithPoolsTest;

TEST_F(StreamVectorCapture, WholeLifeCanBeCaptured)
{
  ints result(built.size(), stream);
  const graph captured{stream, [&] {
                         const ints inside = build(stream);
                         result            = inside;
                       }};
  captured.launch(stream);
  EXPECT_EQ(contents(result), built);
}

} // namespace
} // namespace test
