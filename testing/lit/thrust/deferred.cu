// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The deferred algorithms take the iterators, functors and policies that Thrust's do, and refuse the rest by name.
//
// RUN: %{nvcc} --extended-lambda -c %s -o %t.o
// RUN: not %{nvcc} --extended-lambda -ptx -DREFUSED %s -o %t.ptx > %t.log 2>&1
// RUN: grep 'Attach your allocator to' %t.log
// RUN: grep 'must be a deferred_range or a vector' %t.log
// RUN: grep 'must be on the device' %t.log
// RUN: grep 'A device_value is one value, and no range' %t.log

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/system/cuda/deferred.h>

#include <memory>
#include <vector>

namespace deferred = thrust::cuda::deferred;
using thrust::cuda::deferred_range;

#ifndef REFUSED
void take_any(thrust::device_vector<int>& numbers, thrust::cuda::stream_vector<float>& weights, bool* flags, int* raw)
{
  thrust::cuda::device_value<std::size_t> size{weights.stream()};
  thrust::cuda::device_value<float> best{1.0F, weights.stream()};
  const deferred_range all{raw, 5}, some{raw, 9, size.data()}; // NOLINT(readability-isolate-declaration): of one type.
  const deferred_range rows{thrust::make_zip_iterator(numbers.begin(), weights.begin()), numbers.size(), size.data()};
  const deferred_range nowhere{thrust::make_discard_iterator(), 100, size.data()};

  deferred::copy_if(thrust::device, rows, nowhere,
                    [] __device__(const auto& row) { return cuda::std::get<0>(row) > 0; });
  deferred::for_each(thrust::cuda::par, rows,
                     [] __device__(cuda::std::tuple<int&, float&> row) { cuda::std::get<1>(row) = 0; });
  deferred::reduce(weights.policy(), weights, best.data(), best, cuda::maximum<>{});
  deferred::transform_reduce(
    weights.policy(), deferred_range{thrust::counting_iterator<int>{0}, 7}, weights.data(),
    [] __device__(int index) -> float { return 0.5F * static_cast<float>(index); }, 0.0F,
    [] __device__(float one, float other) -> float { return one + other; });
  deferred::transform_inclusive_scan(
    weights.policy(), all, weights, [] __device__(int value) -> float { return 0.5F * static_cast<float>(value); },
    cuda::std::plus<>{});
  deferred::inclusive_scan(weights.policy(), some, thrust::make_transform_output_iterator(raw, cuda::std::negate<>{}),
                           3, [] __device__(int one, int other) -> int { return one ^ other; });
  deferred::binary_search(weights.policy(), numbers, some, flags,
                          [] __device__(int one, int other) { return one > other; });

  const cuda::std::span<int> viewed{raw, 5};
  deferred::count_if(weights.policy(), viewed, size, [] __device__(int value) { return value > 0; });
  deferred::expand(
    weights.policy(), deferred_range{raw, raw + 5}, deferred_range{numbers, size},
    [degrees = numbers.data()] __device__(int vertex) { return degrees[vertex]; },
    [] __device__(int vertex, int which) { return vertex + which; });
  deferred::fill(weights.policy(), deferred_range{raw, 5, numbers.begin()}, numbers.begin() + 1);
}
#else
void refuse(int* raw, std::vector<int>& on_host, thrust::cuda::device_value<int>& value)
{
  deferred::inclusive_scan(thrust::cuda::par_nosync, deferred_range{raw, 5}, value);
  deferred::sort(thrust::cuda::par(std::allocator<char>{}), deferred_range{raw, 5});
  deferred::sort(thrust::cuda::par_nosync, raw);
  deferred::sort(thrust::cuda::par_nosync, on_host);
}
#endif
