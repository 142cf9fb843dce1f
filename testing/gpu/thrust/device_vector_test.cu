// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A device_vector with a stream_allocator, on a non-blocking stream that is busy.

#include "gpu/support/beside_capture.h"
#include "gpu/support/device_backend.h"
#include "gpu/support/gpu_test.h"
#include "gpu/support/tracked.cuh"

#include <thrust/device_vector.h>
#include <thrust/fill.h>
#include <thrust/host_vector.h>
#include <thrust/system/cuda/stream_allocator.h>

#include <functional>

namespace test
{
namespace
{

int number_of(int element)
{
  return element;
}

int number_of(const tracked& element)
{
  return element.value;
}

// Each change is made to one of ours and to a std::vector.
template <class T>
class DeviceVector : public GpuTest
{
protected:
  using allocator = thrust::cuda::stream_allocator<T, dual_allocator>;
  using vector    = thrust::device_vector<T, allocator>;

  // Its memory is overwritten as it is freed, in the order of the stream.
  allocator on(cudaStream_t own)
  {
    return allocator{own, dual_allocator{memory()}};
  }

  // Without a policy and without a wait of its own.
  static std::vector<int> numbers_in(const vector& values)
  {
    std::vector<T> copy(values.size());
    check(cudaMemcpy(static_cast<void*>(copy.data()), values.data().get(), copy.size() * sizeof(T), cudaMemcpyDefault));
    return numbers_in(copy);
  }

  static std::vector<int> numbers_in(const std::vector<T>& values)
  {
    std::vector<int> numbers;
    std::transform(values.begin(), values.end(), std::back_inserter(numbers),
                   [](const T& element) { return number_of(element); });
    return numbers;
  }

  // The last write to the values is still held up when the change begins. The first round loads the kernels.
  template <class Change>
  void check_change(const char* name, Change change)
  {
    SCOPED_TRACE(name);
    for (const int held_for : {0, 20})
    {
      std::vector<T> expected(100, T{1});
      std::fill_n(expected.begin(), 50, T{2});
      vector values(100, T{1}, on(stream));
      values.reserve(200);
      const gate held{stream, std::chrono::milliseconds{held_for}};
      thrust::fill_n(thrust::cuda::par_nosync.on(stream), values.begin(), 50, T{2});
      change(values);
      change(expected);
      EXPECT_EQ(numbers_in(values), numbers_in(expected));
      EXPECT_EQ(values.get_allocator().stream(), stream);
    }
  }

private:
  backend& memory()
  {
    return memory_ ? *memory_ : memory_.emplace();
  }

  std::optional<device_backend> memory_; // Not made where there is no GPU.
};
using Elements = ::testing::Types<int, tracked>;
TYPED_TEST_SUITE(DeviceVector, Elements, ::testing::internal::DefaultNameGenerator);

TYPED_TEST(DeviceVector, KeepsItsValuesThroughEveryChange)
{
  using T = TypeParam;
  const std::vector<T> few(10, T{5});
  const std::vector<T> many(500, T{6});
  this->check_change("resize within", [](auto& v) { v.resize(150); });
  this->check_change("resize beyond", [](auto& v) { v.resize(5000); });
  this->check_change("resize with a value", [](auto& v) { v.resize(5000, T{3}); });
  this->check_change("reserve", [](auto& v) { v.reserve(5000); });
  this->check_change("shrink_to_fit", [](auto& v) { v.shrink_to_fit(); });
  this->check_change("push_back", [](auto& v) { v.push_back(T{4}); });
  this->check_change("insert one", [](auto& v) { v.insert(v.begin() + 1, T{4}); });
  this->check_change("insert past the end", [](auto& v) { v.insert(v.begin() + 40, 90, T{4}); });
  this->check_change("insert few", [&](auto& v) { v.insert(v.begin() + 1, few.begin(), few.end()); });
  this->check_change("insert many", [&](auto& v) { v.insert(v.begin() + 1, many.begin(), many.end()); });
  this->check_change("erase", [](auto& v) { v.erase(v.begin(), v.begin() + 10); });
  this->check_change("erase nothing", [](auto& v) { v.erase(v.begin(), v.begin()); });
  this->check_change("assign fewer", [](auto& v) { v.assign(10, T{7}); });
  this->check_change("assign more", [](auto& v) { v.assign(150, T{7}); });
  this->check_change("assign beyond", [](auto& v) { v.assign(5000, T{7}); });
  this->check_change("assign few", [&](auto& v) { v = few; });
  this->check_change("assign many", [&](auto& v) { v = many; });
  this->check_change("copy and move", [](auto& v) { v = std::decay_t<decltype(v)>(v); });
  EXPECT_EQ(read_counter(lifetime_faults), 0);
}

using DeviceVectorOfInts = DeviceVector<int>;

TEST_F(DeviceVectorOfInts, IsCompleteWhenItsConstructorReturns)
{
  for (const int value : {1, 2})
  {
    const gate held{stream, std::chrono::milliseconds{20}};
    EXPECT_THAT(numbers_in(vector(100, value, on(stream))), ::testing::Each(value));
  }
  const gate held{stream, std::chrono::milliseconds{20}};
  EXPECT_THAT(numbers_in(vector(100, on(stream))), ::testing::Each(0));
}

TEST_F(DeviceVectorOfInts, CopiesFollowTheWorkOnTheOriginalsStream)
{
  const stream_owner other = make_stream();
  vector original(100, 0, on(stream));
  vector elsewhere(100, 0, on(other.get()));
  thrust::host_vector<int> on_host;
  const std::vector<std::function<int()>> copies{
    [&] { return int{vector(original, on(other.get()))[99]}; }, [&] { return int{(elsewhere = original)[99]}; },
    [&] { return int{thrust::device_vector<int>(original)[99]}; },
    [&] { return thrust::host_vector<int>(original)[99]; }, [&] { return (on_host = original)[99]; }};
  int value = 0;
  for (const int held_for : {0, 20})
  {
    for (const auto& last_of_a_copy : copies)
    {
      const gate held{stream, std::chrono::milliseconds{held_for}};
      thrust::fill(thrust::cuda::par_nosync.on(stream), original.begin(), original.end(), ++value);
      EXPECT_EQ(last_of_a_copy(), value);
    }
  }
}

TEST_F(DeviceVectorOfInts, OutlastsTheDefaultStreamsWorkOnIt)
{
  thrust::device_vector<int> copy(100);
  std::optional<vector> values{std::in_place, 100, 3, on(stream)};
  const gate held{default_handle(), std::chrono::milliseconds{50}};
  thrust::copy(thrust::cuda::par_nosync, values->begin(), values->end(), copy.begin());
  values.reset();
  EXPECT_EQ(copy[99], 3);
}

TEST_F(DeviceVectorOfInts, AddsNoWaitOnABlockingStream)
{
  if (per_thread)
  {
    GTEST_SKIP() << "the per-thread stream is not ordered with it";
  }
  const stream_owner blocking = make_stream(cudaStreamDefault);
  vector(100, 1, on(blocking.get())).clear();
  const gate held{blocking.get()};
  vector(100, 1, on(blocking.get())).clear();
  EXPECT_TRUE(held.is_shut());
}

TEST_F(DeviceVectorOfInts, MayOutliveItsStreamOnceItHasNoStorage)
{
  stream_owner brief = make_stream();
  vector values(100, 1, on(brief.get()));
  values.clear();
  values.shrink_to_fit();
  brief.reset();
  values.clear();
  values.shrink_to_fit();
  EXPECT_EQ(values.capacity(), 0U);
}

TEST_F(DeviceVectorOfInts, UnderCaptureRefusesWhatItWouldCopyOnTheDefaultStream)
{
  vector values(100, 1, on(stream));
  values.reserve(200);
  const std::vector<std::function<void()>> copying{
    [&] { values.resize(300); },           [&] { values.reserve(300); },
    [&] { values.shrink_to_fit(); },       [&] { values.insert(values.begin(), 2); },
    [&] { values.erase(values.begin()); }, [&] { values.erase(values.begin(), values.begin()); },
    [&] { values.assign(10, 2); },         [&] { thrust::host_vector<int>{values}.clear(); }};
  for (const auto& change : copying)
  {
    EXPECT_THAT(refusal_under_capture(stream, change), HasSubstr("or use thrust::cuda::stream_vector"));
  }
  // Whether this copies depends on the base.
  const graph either_way{stream, [&] { refusal_of<std::runtime_error>([&] { values.push_back(2); }); }};
  values.resize(100);
  graph{stream, [&] { values.resize(101); }}.launch(stream);
  check(cudaStreamSynchronize(stream));
  std::vector<int> expected(100, 1);
  expected.push_back(0);
  EXPECT_EQ(numbers_in(values), expected);
}

} // namespace
} // namespace test
