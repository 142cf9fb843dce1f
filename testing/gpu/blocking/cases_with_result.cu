// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cases.h"
#include "functors.cuh"

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/inner_product.h>
#include <thrust/logical.h>
#include <thrust/mismatch.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/system/cuda/plan_workspace.h>
#include <thrust/transform_reduce.h>
#include <thrust/unique.h>

namespace test
{
namespace
{

constexpr int n = arrays::n;

template <class Call>
long long under_policy(const call_setting& setting, Call call)
{
  if (setting.kind == policy_kind::par)
  {
    return call(thrust::cuda::par.on(setting.stream), *setting.data);
  }
  if (setting.kind == policy_kind::planned)
  {
    return static_cast<long long>(
      thrust::cuda::plan_workspace(thrust::cuda_cub::name_algorithm("thrust::algorithm", call), *setting.data));
  }
  if (setting.kind == policy_kind::on_stream)
  {
    return call(thrust::cuda::par_nosync.on(setting.stream), *setting.data);
  }
  return call(thrust::cuda::par_nosync(dual_allocator{*setting.memory}).on(setting.stream), *setting.data);
}

} // namespace

#define CASE(name, ...)                                                                                                \
  {name, [](const call_setting& setting) {                                                                             \
     return under_policy(setting,                                                                                      \
                         [](const auto& policy, const arrays& d) { return static_cast<long long>(__VA_ARGS__); });     \
   }}

std::vector<algorithm_case> cases_with_result()
{
  return {
    CASE("all_of", thrust::all_of(policy, d.a, d.a + n, is_odd{})),
    CASE("any_of", thrust::any_of(policy, d.a, d.a + n, is_odd{})),
    CASE("binary_search (one value)", thrust::binary_search(policy, d.sorted, d.sorted + n, 5000)),
    CASE("copy_if", thrust::copy_if(policy, d.a, d.a + n, d.out, is_odd{}) - d.out),
    CASE("count", thrust::count(policy, d.a, d.a + n, 5)),
    CASE("count_if", thrust::count_if(policy, d.a, d.a + n, is_odd{})),
    CASE("equal", thrust::equal(policy, d.a, d.a + n, d.b)),
    CASE("equal_range", thrust::equal_range(policy, d.sorted, d.sorted + n, 5000).second - d.sorted),
    CASE("find", thrust::find(policy, d.map, d.map + n, 5) - d.map),
    CASE("find_if", thrust::find_if(policy, d.a, d.a + n, is_odd{}) - d.a),
    CASE("find_if_not", thrust::find_if_not(policy, d.a, d.a + n, is_odd{}) - d.a),
    CASE("inner_product", thrust::inner_product(policy, d.a, d.a + 10, d.b, 0)),
    CASE("is_partitioned", thrust::is_partitioned(policy, d.a, d.a + n, is_odd{})),
    CASE("is_sorted", thrust::is_sorted(policy, d.sorted, d.sorted + n)),
    CASE("is_sorted_until", thrust::is_sorted_until(policy, d.a, d.a + n) - d.a),
    CASE("lower_bound (one value)", thrust::lower_bound(policy, d.sorted, d.sorted + n, 5000) - d.sorted),
    CASE("max_element", thrust::max_element(policy, d.a, d.a + n) - d.a),
    CASE("min_element", thrust::min_element(policy, d.a, d.a + n) - d.a),
    CASE("minmax_element", thrust::minmax_element(policy, d.a, d.a + n).second - d.a),
    CASE("mismatch", thrust::mismatch(policy, d.a, d.a + n, d.b).first - d.a),
    CASE("none_of", thrust::none_of(policy, d.a, d.a + n, is_odd{})),
    CASE("partition", thrust::partition(policy, d.a, d.a + n, is_odd{}) - d.a),
    CASE("partition_copy", thrust::partition_copy(policy, d.a, d.a + n, d.out, d.out2, is_odd{}).first - d.out),
    CASE("partition_point", thrust::partition_point(policy, d.a, d.a + n, is_odd{}) - d.a),
    CASE("reduce", thrust::reduce(policy, d.a, d.a + n)),
    CASE("reduce_by_key", thrust::reduce_by_key(policy, d.sorted, d.sorted + n, d.a, d.out, d.out2).first - d.out),
    CASE("remove", thrust::remove(policy, d.a, d.a + n, 5) - d.a),
    CASE("remove_copy", thrust::remove_copy(policy, d.a, d.a + n, d.out, 5) - d.out),
    CASE("remove_copy_if", thrust::remove_copy_if(policy, d.a, d.a + n, d.out, is_odd{}) - d.out),
    CASE("remove_if", thrust::remove_if(policy, d.a, d.a + n, is_odd{}) - d.a),
    CASE("set_difference",
         thrust::set_difference(policy, d.sorted, d.sorted + n, d.sorted2, d.sorted2 + n, d.out) - d.out),
    CASE("set_difference_by_key", thrust::set_difference_by_key(policy, d.sorted, d.sorted + n, d.sorted2,
                                                                d.sorted2 + n, d.a, d.b, d.out, d.out2)
                                      .first
                                    - d.out),
    CASE("set_intersection",
         thrust::set_intersection(policy, d.sorted, d.sorted + n, d.sorted2, d.sorted2 + n, d.out) - d.out),
    CASE("set_intersection_by_key",
         thrust::set_intersection_by_key(policy, d.sorted, d.sorted + n, d.sorted2, d.sorted2 + n, d.a, d.out, d.out2)
             .first
           - d.out),
    CASE("set_symmetric_difference",
         thrust::set_symmetric_difference(policy, d.sorted, d.sorted + n, d.sorted2, d.sorted2 + n, d.out) - d.out),
    CASE("set_symmetric_difference_by_key",
         thrust::set_symmetric_difference_by_key(policy, d.sorted, d.sorted + n, d.sorted2, d.sorted2 + n, d.a, d.b,
                                                 d.out, d.out2)
             .first
           - d.out),
    CASE("set_union", thrust::set_union(policy, d.sorted, d.sorted + n, d.sorted2, d.sorted2 + n, d.out) - d.out),
    CASE(
      "set_union_by_key",
      thrust::set_union_by_key(policy, d.sorted, d.sorted + n, d.sorted2, d.sorted2 + n, d.a, d.b, d.out, d.out2).first
        - d.out),
    CASE("stable_partition", thrust::stable_partition(policy, d.a, d.a + n, is_odd{}) - d.a),
    CASE("stable_partition_copy",
         thrust::stable_partition_copy(policy, d.a, d.a + n, d.out, d.out2, is_odd{}).first - d.out),
    CASE("transform_reduce", thrust::transform_reduce(policy, d.a, d.a + n, tripled{}, 0, cuda::std::plus<int>{})),
    CASE("unique", thrust::unique(policy, d.sorted, d.sorted + n) - d.sorted),
    CASE("unique_by_key", thrust::unique_by_key(policy, d.sorted, d.sorted + n, d.a).first - d.sorted),
    CASE("unique_by_key_copy",
         thrust::unique_by_key_copy(policy, d.sorted, d.sorted + n, d.a, d.out, d.out2).first - d.out),
    CASE("unique_copy", thrust::unique_copy(policy, d.sorted, d.sorted + n, d.out) - d.out),
    CASE("unique_count", thrust::unique_count(policy, d.sorted, d.sorted + n)),
    CASE("upper_bound (one value)", thrust::upper_bound(policy, d.sorted, d.sorted + n, 5000) - d.sorted),
  };
}

} // namespace test
