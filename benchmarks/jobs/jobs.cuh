// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// Ordinary jobs with their temporaries. With device_vector and no policy, they are what one writes for stock Thrust.

#pragma once

#include "job_set.h"

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_ptr.h>
#include <thrust/extrema.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#include <cuda/std/functional>

namespace bench
{

struct remainder
{
  unsigned divisor;

  __device__ unsigned operator()(unsigned key) const
  {
    return key % divisor;
  }
};

struct in_lowest_third
{
  __host__ __device__ bool operator()(unsigned key) const
  {
    return key < ~0U / 3;
  }
};

struct widened_square
{
  __host__ __device__ unsigned long long operator()(unsigned value) const
  {
    return static_cast<unsigned long long>(value) * value;
  }
};

// There is one `Policy`, or none.
template <template <class> class Vector, class... Policy>
struct jobs
{
  // The key whose values have the highest sum.
  static unsigned long long group_by(const lane& input)
  {
    const auto [first_key, first_value, n] = columns_of(input);
    Vector<unsigned> keys(n);
    thrust::transform(Policy{}..., first_key, first_key + n, keys.begin(), remainder{groups_in(n)});
    Vector<unsigned> values(first_value, first_value + n);
    thrust::sort_by_key(Policy{}..., keys.begin(), keys.end(), values.begin());

    Vector<unsigned> groups(n);
    Vector<unsigned> sums(n);
    const auto ends =
      thrust::reduce_by_key(Policy{}..., keys.begin(), keys.end(), values.begin(), groups.begin(), sums.begin());
    return groups[thrust::max_element(Policy{}..., sums.begin(), ends.second) - sums.begin()];
  }

  // Replaces sparse ids with their ranks.
  static unsigned long long renumber_ids(const lane& input)
  {
    const auto [ids, unused, n] = columns_of(input);
    Vector<unsigned> distinct(ids, ids + n);
    thrust::sort(Policy{}..., distinct.begin(), distinct.end());
    const auto last = thrust::unique(Policy{}..., distinct.begin(), distinct.end());

    Vector<unsigned> ranks(n);
    thrust::lower_bound(Policy{}..., distinct.begin(), last, ids, ids + n, ranks.begin());
    return (last - distinct.begin()) + ranks[n - 1];
  }

  // Orders particles by their cell, finds each cell's range, and gives the most that a cell holds.
  static unsigned long long bin_particles(const lane& input)
  {
    const auto [positions, masses, n] = columns_of(input);
    const unsigned cell_count         = groups_in(n);
    Vector<unsigned> cells(n);
    Vector<unsigned> order(n);
    thrust::transform(Policy{}..., positions, positions + n, cells.begin(), remainder{cell_count});
    thrust::sequence(Policy{}..., order.begin(), order.end());
    thrust::sort_by_key(Policy{}..., cells.begin(), cells.end(), order.begin());

    Vector<unsigned> ordered_masses(n);
    thrust::gather(Policy{}..., order.begin(), order.end(), masses, ordered_masses.begin());

    Vector<unsigned> starts(cell_count + 1);
    Vector<unsigned> counts(cell_count);
    const thrust::counting_iterator<unsigned> cell{0};
    thrust::lower_bound(Policy{}..., cells.begin(), cells.end(), cell, cell + cell_count + 1, starts.begin());
    thrust::transform(Policy{}..., starts.begin() + 1, starts.end(), starts.begin(), counts.begin(),
                      cuda::std::minus<unsigned>{});
    return counts[thrust::max_element(Policy{}..., counts.begin(), counts.end()) - counts.begin()];
  }

  // The sum of the squares of the values whose keys pass.
  static unsigned long long filter_and_sum(const lane& input)
  {
    const auto [keys, values, n] = columns_of(input);
    Vector<unsigned> kept(thrust::count_if(Policy{}..., keys, keys + n, in_lowest_third{}));
    thrust::copy_if(Policy{}..., values, values + n, keys, kept.begin(), in_lowest_third{});
    Vector<unsigned long long> squares(kept.size());
    thrust::transform(Policy{}..., kept.begin(), kept.end(), squares.begin(), widened_square{});
    return thrust::reduce(Policy{}..., squares.begin(), squares.end());
  }

  static constexpr decltype(job_set::jobs) all{group_by, renumber_ids, bin_particles, filter_and_sum};

private:
  struct columns
  {
    thrust::device_ptr<const unsigned> keys;
    thrust::device_ptr<const unsigned> values;
    std::size_t size;
  };

  static columns columns_of(const lane& input)
  {
    return {thrust::device_pointer_cast(input.keys), thrust::device_pointer_cast(input.values), input.size};
  }

  static unsigned groups_in(std::size_t size)
  {
    return static_cast<unsigned>(size / 16);
  }
};

} // namespace bench
