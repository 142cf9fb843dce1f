// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Each deferred algorithm gives what Thrust's does.

#define CCCL_ASYNC_STOCK_KERNELS // It must not take these algorithms away.

#include "against_thrust.cuh"

#include <thrust/binary_search.h>
#include <thrust/count.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform_scan.h>
#include <thrust/unique.h>

#include <numeric>

namespace test
{
namespace
{

using wide = unsigned long long;
using thrust::host;
constexpr cuda::std::plus<> plus;

struct widened
{
  __host__ __device__ wide operator()(unsigned value) const
  {
    return wide{value} << 8U;
  }
};

struct is_rare
{
  unsigned one_in;

  __host__ __device__ bool operator()(unsigned value) const
  {
    return value % one_in == one_in - 1;
  }
};

// Coarse, so that it shows whether equals keep their order.
struct is_lower
{
  template <class T>
  __host__ __device__ bool operator()(const T& one, const T& other) const
  {
    return low_byte(one) / 2 < low_byte(other) / 2;
  }
};

struct has_lower_first
{
  template <class One, class Other>
  __host__ __device__ bool operator()(const One& one, const Other& other) const
  {
    return cuda::std::get<0>(one) < cuda::std::get<0>(other);
  }
};

struct negate_in_place
{
  __host__ __device__ void operator()(unsigned& value) const
  {
    value = ~value;
  }
};

// A permutation of as many indices as the size on the device says, or on the host.
struct mirrored
{
  const std::size_t* size;
  std::size_t bound;

  __host__ __device__ std::size_t operator()(std::size_t index) const
  {
    return (*size < bound ? *size : bound) - 1 - index;
  }
};

// The input's size is just before the output's.
template <class Operands>
auto mirror_of(const Operands& with)
{
  const std::size_t* const size = with.out_size - 1;
  return deferred_range{
    thrust::make_transform_iterator(thrust::counting_iterator<std::size_t>{0}, mirrored{size, with.in.bound()}),
    with.in.bound(), size};
}

TEST_F(DeferredAlgorithm, Reductions)
{
  expect_as_thrust<unsigned, wide>(
    [](auto policy, auto with) {
      deferred::reduce(policy, with.in, with.out.first());
      deferred::transform_reduce(policy, with.more, with.other_out.first(), widened{}, with.out.first(), plus);
      deferred::count_if(policy, with.in, with.out_size, is_wanted{});
    },
    [](auto with) {
      *with.out       = thrust::reduce(host, with.in, with.end, wide{0});
      *with.other_out = thrust::transform_reduce(host, with.more, with.more + with.size(), widened{}, *with.out, plus);
      with.out_size   = static_cast<std::size_t>(thrust::count_if(host, with.in, with.end, is_wanted{}));
    },
    very_many);
  expect_as_thrust<double>(
    [](auto policy, auto with) { deferred::reduce(policy, with.in, with.out.first(), 0.5, plus); },
    [](auto with) { *with.out = thrust::reduce(host, with.in, with.end, 0.5); }, 1'500'000, values::whole);
}

TEST_F(DeferredAlgorithm, Extrema)
{
  const auto reference = [](auto with) {
    with.out_size   = static_cast<std::size_t>(thrust::min_element(host, with.in, with.end, is_lower{}) - with.in);
    with.other_size = static_cast<std::size_t>(thrust::max_element(host, with.in, with.end, is_lower{}) - with.in);
  };
  expect_as_thrust<unsigned>(
    [](auto policy, auto with) {
      deferred::min_element(policy, with.in, with.out_size, is_lower{});
      deferred::max_element(policy, with.in, with.other_size, is_lower{});
    },
    reference, 2'000'000);
  expect_as_thrust<unsigned>(
    [](auto policy, auto with) {
      deferred::minmax_element(policy, with.in, with.out_size, with.other_size, is_lower{});
    },
    reference);
}

TEST_F(DeferredAlgorithm, FindIf)
{
  expect_as_thrust<unsigned>(
    [](auto policy, auto with) {
      deferred::find_if(policy, with.more, with.out_size, is_rare{5000});
      deferred::find_if(policy, with.more, with.other_size, is_rare{5'000'000});
    },
    [](auto with) {
      const auto first = [&](unsigned one_in) {
        return static_cast<std::size_t>(thrust::find_if(host, with.more, with.more + with.size(), is_rare{one_in})
                                        - with.more);
      };
      with.out_size   = first(5000);
      with.other_size = first(5'000'000);
    },
    very_many);
}

TEST_F(DeferredAlgorithm, CopyIf)
{
  expect_as_thrust<unsigned>(
    [](auto policy, auto with) {
      deferred::copy_if(policy, with.in, with.out, is_wanted{});
      deferred::remove_copy_if(policy, with.in, with.other_out, is_wanted{});
    },
    [](auto with) {
      with.ends_at(thrust::copy_if(host, with.in, with.end, with.out, is_wanted{}));
      with.other_size = static_cast<std::size_t>(
        thrust::remove_copy_if(host, with.in, with.end, with.other_out, is_wanted{}) - with.other_out);
    },
    very_many);
  expect_as_thrust<bytes<23>>(
    [](auto policy, auto with) { deferred::copy_if(policy, with.in, with.more, with.out, is_wanted{}); },
    [](auto with) { with.ends_at(thrust::copy_if(host, with.in, with.end, with.more, with.out, is_wanted{})); },
    50'000);
}

TEST_F(DeferredAlgorithm, UniqueCopyAndInPlace)
{
  expect_as_thrust<unsigned>(
    [](auto policy, auto with) {
      deferred::unique_copy(policy, with.in, with.out, is_alike{});
      deferred::unique_copy(policy, with.in, with.in, is_alike{});
    },
    [](auto with) {
      with.ends_at(thrust::unique_copy(host, with.in, with.end, with.out, is_alike{}));
      std::copy_n(with.out, with.out_size, with.in);
      *(&with.out_size - 1) = with.out_size;
    },
    3'000'000);
}

TEST_F(DeferredAlgorithm, PartitionCopy)
{
  expect_as_thrust<unsigned, wide>(
    [](auto policy, auto with) { deferred::partition_copy(policy, with.in, with.out, with.other_out, is_wanted{}); },
    [](auto with) {
      with.ends_at(thrust::stable_partition_copy(host, with.in, with.end, with.out, with.other_out, is_wanted{}).first);
      with.other_size = with.size() - with.out_size;
    });
}

TEST_F(DeferredAlgorithm, ReduceByKey)
{
  expect_as_thrust<unsigned>(
    [](auto policy, auto with) { deferred::reduce_by_key(policy, with.in, with.more, with.out, with.other_out); },
    [](auto with) {
      with.ends_at(thrust::reduce_by_key(host, with.in, with.end, with.more, with.out, with.other_out).first);
      with.other_size = with.out_size;
    },
    3'000'000);
}

TEST_F(DeferredAlgorithm, InclusiveScans)
{
  expect_as_thrust<affine>(
    [](auto policy, auto with) { deferred::inclusive_scan(policy, with.more, with.out, compose{}); },
    [](auto with) {
      with.ends_at(thrust::inclusive_scan(host, with.more, with.more + with.size(), with.out, compose{}));
    },
    very_many);
  // Their ring is short, and turns several times.
  expect_as_thrust<bytes<100>>(
    [](auto policy, auto with) { deferred::inclusive_scan(policy, with.in, with.out, add_bytes{}); },
    [](auto with) { with.ends_at(thrust::inclusive_scan(host, with.in, with.end, with.out, add_bytes{})); }, 420'000);
}

TEST_F(DeferredAlgorithm, ScansFromAnInitialValue)
{
  expect_as_thrust<unsigned, wide>(
    [](auto policy, auto with) {
      deferred::transform_exclusive_scan(policy, with.in, with.out, widened{}, wide{7}, plus);
      deferred::transform_inclusive_scan(policy, with.in, with.other_out, widened{}, wide{7}, plus);
      deferred::exclusive_scan(policy, with.in, with.in, with.more.first());
    },
    [](auto with) {
      with.ends_at(thrust::transform_exclusive_scan(host, with.in, with.end, with.out, widened{}, wide{7}, plus));
      std::transform_inclusive_scan(with.in, with.end, with.other_out, plus, widened{}, wide{7});
      with.other_size = with.size();
      thrust::exclusive_scan(host, with.in, with.end, with.in, *with.more);
    });
}

TEST_F(DeferredAlgorithm, ScansByKey)
{
  expect_as_thrust<unsigned>(
    [](auto policy, auto with) {
      deferred::inclusive_scan_by_key(policy, with.in, with.more, with.out);
      deferred::exclusive_scan_by_key(policy, with.in, with.more, with.other_out, 5U);
    },
    [](auto with) {
      with.ends_at(thrust::inclusive_scan_by_key(host, with.in, with.end, with.more, with.out));
      thrust::exclusive_scan_by_key(host, with.in, with.end, with.more, with.other_out, 5U);
      with.other_size = with.size();
    });
}

TEST_F(DeferredAlgorithm, RadixSorts)
{
  expect_as_thrust<unsigned>([](auto policy, auto with) { deferred::sort(policy, with.in); },
                             [](auto with) { thrust::sort(host, with.in, with.end); }, 4'000'000);
  expect_as_thrust<long long>(
    [](auto policy, auto with) { deferred::sort_by_key(policy, with.in, with.more, cuda::std::greater<>{}); },
    [](auto with) { thrust::stable_sort_by_key(host, with.in, with.end, with.more, cuda::std::greater<>{}); },
    1'000'000);
}

TEST_F(DeferredAlgorithm, ComparatorSorts)
{
  expect_as_thrust<unsigned>(
    [](auto policy, auto with) { deferred::sort_by_key(policy, with.in, with.more, is_lower{}); },
    [](auto with) { thrust::stable_sort_by_key(host, with.in, with.end, with.more, is_lower{}); }, 2'500'000);
  expect_as_thrust<bytes<50>>([](auto policy, auto with) { deferred::sort(policy, with.in, is_lower{}); },
                              [](auto with) { thrust::stable_sort(host, with.in, with.end, is_lower{}); }, 50'000);
  expect_as_thrust<wide>(
    [](auto policy, auto with) {
      deferred::sort(policy,
                     deferred_range{thrust::make_zip_iterator(with.in.first(), with.more.first()), with.in.bound(),
                                    with.out_size - 1},
                     has_lower_first{});
    },
    [](auto with) { thrust::stable_sort_by_key(host, with.in, with.end, with.more); }, 100'000);
}

TEST_F(DeferredAlgorithm, Elementwise)
{
  expect_as_thrust<unsigned, wide>(
    [](auto policy, auto with) {
      deferred::for_each(policy, with.in, negate_in_place{});
      deferred::transform(policy, with.in, with.out, widened{});
      deferred::transform(policy, with.in, with.more, with.more, plus);
      deferred::copy(policy, with.more, with.other_out);
    },
    [](auto with) {
      thrust::for_each(host, with.in, with.end, negate_in_place{});
      with.ends_at(thrust::transform(host, with.in, with.end, with.out, widened{}));
      thrust::transform(host, with.in, with.end, with.more, with.more, plus);
      thrust::copy_n(host, with.more, with.size(), with.other_out);
      with.other_size = with.size();
    },
    2'500'000);
  expect_as_thrust<unsigned>(
    [](auto policy, auto with) {
      deferred::sequence(policy, with.in, 5U, 3U);
      deferred::fill(policy, with.more, 9U);
    },
    [](auto with) {
      thrust::sequence(host, with.in, with.end, 5U, 3U);
      thrust::fill_n(host, with.more, with.size(), 9U);
    });
}

TEST_F(DeferredAlgorithm, GatherAndScatter)
{
  expect_as_thrust<unsigned>(
    [](auto policy, auto with) {
      deferred::gather(policy, mirror_of(with), with.in, with.out);
      deferred::scatter(policy, with.more, mirror_of(with), with.other_out);
    },
    [](auto with) {
      const std::size_t size = with.size();
      const auto map =
        thrust::make_transform_iterator(thrust::counting_iterator<std::size_t>{0}, mirrored{&size, size});
      with.ends_at(thrust::gather(host, map, map + static_cast<std::ptrdiff_t>(size), with.in, with.out));
      thrust::scatter(host, with.more, with.more + size, map, with.other_out);
      with.other_size = size;
    });
}

TEST_F(DeferredAlgorithm, Searches)
{
  expect_as_thrust<unsigned>(
    [](auto policy, auto with) {
      deferred::sort(policy, with.in);
      deferred::lower_bound(policy, with.in, with.more, with.out);
      deferred::upper_bound(policy, with.in, with.in, with.other_out);
      deferred::copy_if(policy, with.in, deferred_range{with.more.first(), 1}, is_wanted{});
      deferred::binary_search(policy, with.in, with.more, with.more);
    },
    [](auto with) {
      thrust::sort(host, with.in, with.end);
      with.ends_at(thrust::lower_bound(host, with.in, with.end, with.more, with.more + with.size(), with.out));
      thrust::upper_bound(host, with.in, with.end, with.in, with.end, with.other_out);
      with.other_size               = with.size();
      const unsigned* const present = thrust::find_if(host, with.in, with.end, is_wanted{});
      *with.more                    = present != with.end ? *present : *with.more;
      thrust::binary_search(host, with.in, with.end, with.more, with.more + with.size(), with.more);
    },
    200'000);
}

struct skewed_count
{
  unsigned heavy_one_in;

  __host__ __device__ int operator()(unsigned value) const
  {
    return value % heavy_one_in == 1 ? static_cast<int>(value % 70'001) : static_cast<int>(value % 5) - 2;
  }
};

struct numbered
{
  __host__ __device__ unsigned operator()(unsigned value, int which) const
  {
    return value + static_cast<unsigned>(which);
  }
};

// Thrust has no such algorithm. The outputs may be more than the inputs, so they get a bound of their own.
TEST_F(DeferredAlgorithm, Expand)
{
  const std::size_t bound = under_a_tool() ? 3000 : 2'000'000;
  std::mt19937 random{bound}; // NOLINT(bugprone-random-generator-seed)
  std::vector<unsigned> input(bound);
  std::generate(input.begin(), input.end(), random);
  input[1] = (70'000U * 49'999U) + 1;
  thrust::cuda::stream_vector<unsigned> in(input.begin(), input.end(), stream);
  thrust::cuda::device_value<int> size{stream};
  thrust::cuda::device_value<long long> needed{stream};
  for (const std::size_t room : {bound * 3, bound / 2, std::size_t{100}})
  {
    thrust::cuda::stream_vector<unsigned> out(room + 1, stream);
    const skewed_count count_of{49'999};
    const auto expand = [&](auto policy) {
      deferred::expand(policy, deferred_range{in, size.data()}, deferred_range{out.begin(), room, needed.data()},
                       count_of, numbered{});
    };
    cuda::mr::workspace storage{
      cuda::mr::workspace::measure([&](auto& meter) { expand(thrust::cuda::par_nosync(meter).on(stream)); })};
    const graph replayed{stream, [&] { expand(thrust::cuda::par_nosync(storage).on(stream)); }};
    for (const std::size_t count : {bound, std::size_t{0}, std::size_t{1}, std::size_t{2}, bound / 7, bound / 90})
    {
      std::vector<unsigned> expected;
      std::for_each_n(input.begin(), count, [&](unsigned value) {
        for (int which = 0; which < count_of(value); ++which)
        {
          expected.push_back(numbered{}(value, which));
        }
      });
      const std::size_t total = expected.size();
      expected.resize(std::min(total, room));
      expected.resize(room + 1);
      for (const bool is_replay : {false, true})
      {
        deferred::fill(out.policy(), out, 0U);
        size.set(static_cast<int>(count));
        needed.set(-1);
        is_replay ? replayed.launch(stream) : expand(out.policy());
        EXPECT_EQ(needed.get(), total);
        EXPECT_TRUE(out.to_host() == expected) << count << " inputs, with room for " << room;
      }
    }
  }
}

} // namespace
} // namespace test
