// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A pipeline through every kind of deferred kernel, and what it should give.

#pragma once

#include "gpu/support/gpu_test.h"
#include "gpu/support/keys.h"

#include <thrust/system/cuda/deferred.h>

#include <algorithm>
#include <numeric>

namespace test
{

namespace deferred = thrust::cuda::deferred;
using thrust::cuda::deferred_range;
using thrust::cuda::device_value;
using thrust::cuda::stream_vector;

struct is_odd_value
{
  __host__ __device__ bool operator()(unsigned value) const
  {
    return value % 2 != 0;
  }
};

struct low_bits
{
  __host__ __device__ unsigned operator()(unsigned value) const
  {
    return value % 4;
  }
};

struct plus_index
{
  __host__ __device__ unsigned operator()(unsigned value, int which) const
  {
    return (value >> 8U) + static_cast<unsigned>(which);
  }
};

struct is_higher
{
  __host__ __device__ bool operator()(unsigned one, unsigned other) const
  {
    return one > other;
  }
};

class pipeline
{
public:
  static constexpr int launches = 6;

  pipeline(cudaStream_t stream, std::size_t bound, unsigned seed = 1)
      : input_(bound, seed)
      , values_(input_.now())
      , first_(bound, stream)
      , second_(3 * bound, stream)
      , size_(bound, stream)
      , sizes_(2, stream)
      , sum_(stream)
  {}

  void use_first(std::size_t count)
  {
    count_ = count;
    size_.set(count);
  }

  template <class Policy>
  void queue(const Policy& policy)
  {
    const deferred_range all{input_.begin(), values_.size(), size_.data()};
    const deferred_range some{first_.data().get(), first_.size(), sizes_.data()};
    const deferred_range more{second_.data().get(), second_.size(), sizes_.data() + 1};
    deferred::copy_if(policy, all, some, is_odd_value{});
    deferred::sort(policy, some, is_higher{});
    deferred::expand(policy, some, more, low_bits{}, plus_index{});
    deferred::sort(policy, more);
    deferred::unique_copy(policy, more, some);
    deferred::reduce(policy, some, sum_.data());
  }

  // Waits for the pipeline's own stream.
  [[nodiscard]] bool is_right()
  {
    std::vector<unsigned> made;
    std::for_each_n(values_.begin(), std::min(count_, values_.size()), [&](unsigned value) {
      for (unsigned which = 0; is_odd_value{}(value) && which < low_bits{}(value); ++which)
      {
        made.push_back(plus_index{}(value, static_cast<int>(which)));
      }
    });
    std::sort(made.begin(), made.end());
    made.erase(std::unique(made.begin(), made.end()), made.end());
    made.resize(std::min(made.size(), first_.size()));
    const bool right = sum_.get() == std::accumulate(made.begin(), made.end(), 0U);
    sum_.set(1);
    return right;
  }

private:
  keys input_;
  std::vector<unsigned> values_;
  stream_vector<unsigned> first_;
  stream_vector<unsigned> second_;
  device_value<std::size_t> size_;
  stream_vector<std::size_t> sizes_;
  device_value<unsigned> sum_;
  std::size_t count_ = SIZE_MAX;
};

} // namespace test
