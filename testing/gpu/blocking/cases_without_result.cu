// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cases.h"
#include "functors.cuh"
#include "support/opted_in.h"

#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/for_each.h>
#include <thrust/gather.h>
#include <thrust/generate.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/merge.h>
#include <thrust/random.h>
#include <thrust/reduce.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/shuffle.h>
#include <thrust/sort.h>
#include <thrust/swap.h>
#include <thrust/system/cuda/plan_workspace.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>
#include <thrust/transform_scan.h>
#include <thrust/uninitialized_copy.h>
#include <thrust/uninitialized_fill.h>

namespace test
{
namespace
{

constexpr int n = arrays::n;
using plus      = cuda::std::plus<int>;
using backwards = thrust::reverse_iterator<int*>;

template <class Call>
long long under_policy(const call_setting& setting, Call call)
{
  using thrust::cuda::par_nosync;
  stream_first_resource resource{setting.memory};
  switch (setting.kind)
  {
    case policy_kind::par:
      call(thrust::cuda::par.on(setting.stream), *setting.data);
      break;
    case policy_kind::bare:
      call(par_nosync, *setting.data);
      break;
    case policy_kind::on_stream:
      call(par_nosync.on(setting.stream), *setting.data);
      break;
    case policy_kind::attached_allocator:
      call(par_nosync(dual_allocator{*setting.memory}).on(setting.stream), *setting.data);
      break;
    case policy_kind::attached_resource:
      call(par_nosync(&resource).on(setting.stream), *setting.data);
      break;
    case policy_kind::opted_in:
      call(opted_in{}.on(setting.stream), *setting.data);
      break;
    case policy_kind::planned:
      return static_cast<long long>(
        thrust::cuda::plan_workspace([&](const auto& policy) { call(policy, *setting.data); }));
  }
  return 0;
}

} // namespace

#define CASE(name, ...)                                                                                                \
  {name, [](const call_setting& setting) {                                                                             \
     return under_policy(setting, [](const auto& policy, const arrays& d) { __VA_ARGS__; });                           \
   }}

std::vector<algorithm_case> cases_without_result()
{
  return {
    CASE("adjacent_difference", thrust::adjacent_difference(policy, d.a, d.a + n, d.out)),
    CASE("adjacent_difference: in place", thrust::adjacent_difference(policy, d.a, d.a + n, d.a)),
    CASE("binary_search (many values)", thrust::binary_search(policy, d.sorted, d.sorted + n, d.a, d.a + n, d.out)),
    CASE("copy", thrust::copy(policy, d.a, d.a + n, d.out)),
    CASE("copy: not contiguous", thrust::copy(policy, backwards(d.a + n), backwards(d.a), d.out)),
    CASE("copy_n", thrust::copy_n(policy, d.a, n, d.out)),
    CASE("exclusive_scan", thrust::exclusive_scan(policy, d.a, d.a + n, d.a)),
    CASE("exclusive_scan_by_key", thrust::exclusive_scan_by_key(policy, d.sorted, d.sorted + n, d.a, d.out)),
    CASE("fill", thrust::fill(policy, d.a, d.a + n, 5)),
    CASE("fill_n", thrust::fill_n(policy, d.a, n, 5)),
    CASE("for_each", thrust::for_each(policy, d.a, d.a + n, increment{})),
    CASE("for_each_n", thrust::for_each_n(policy, d.a, n, increment{})),
    CASE("gather", thrust::gather(policy, d.map, d.map + n, d.a, d.out)),
    CASE("gather_if", thrust::gather_if(policy, d.map, d.map + n, d.b, d.a, d.out, is_odd{})),
    CASE("generate", thrust::generate(policy, d.a, d.a + n, seven{})),
    CASE("generate_n", thrust::generate_n(policy, d.a, n, seven{})),
    CASE("inclusive_scan", thrust::inclusive_scan(policy, d.a, d.a + n, d.a)),
    CASE("inclusive_scan_by_key", thrust::inclusive_scan_by_key(policy, d.sorted, d.sorted + n, d.a, d.a)),
    CASE("lower_bound (many values)", thrust::lower_bound(policy, d.sorted, d.sorted + n, d.a, d.a + n, d.out)),
    CASE("merge", thrust::merge(policy, d.sorted, d.sorted + n, d.sorted2, d.sorted2 + n, d.out)),
    CASE("merge_by_key",
         thrust::merge_by_key(policy, d.sorted, d.sorted + n, d.sorted2, d.sorted2 + n, d.a, d.b, d.out, d.out2)),
    CASE("replace", thrust::replace(policy, d.a, d.a + n, 5, 6)),
    CASE("replace_copy", thrust::replace_copy(policy, d.a, d.a + n, d.out, 5, 6)),
    CASE("replace_copy_if", thrust::replace_copy_if(policy, d.a, d.a + n, d.out, is_odd{}, 6)),
    CASE("replace_if", thrust::replace_if(policy, d.a, d.a + n, is_odd{}, 6)),
    CASE("reverse", thrust::reverse(policy, d.a, d.a + n)),
    CASE("reverse_copy", thrust::reverse_copy(policy, d.a, d.a + n, d.out)),
    CASE("scatter", thrust::scatter(policy, d.a, d.a + n, d.map, d.out)),
    CASE("scatter_if", thrust::scatter_if(policy, d.a, d.a + n, d.map, d.b, d.out, is_odd{})),
    CASE("sequence", thrust::sequence(policy, d.a, d.a + n)),
    CASE("shuffle", thrust::shuffle(policy, d.a, d.a + n, thrust::default_random_engine{})),
    CASE("shuffle_copy", thrust::shuffle_copy(policy, d.a, d.a + n, d.out, thrust::default_random_engine{})),
    CASE("sort", thrust::sort(policy, d.a, d.a + n)),
    CASE("sort: by a comparison", thrust::sort(policy, d.a, d.a + n, by_last_digit{})),
    CASE("sort: not contiguous", thrust::sort(policy, backwards(d.a + n), backwards(d.a))),
    CASE("sort_by_key", thrust::sort_by_key(policy, d.a, d.a + n, d.b)),
    CASE("sort_by_key: by a comparison", thrust::sort_by_key(policy, d.a, d.a + n, d.b, by_last_digit{})),
    CASE("stable_sort", thrust::stable_sort(policy, d.a, d.a + n)),
    CASE("stable_sort_by_key", thrust::stable_sort_by_key(policy, d.a, d.a + n, d.b)),
    CASE("swap_ranges", thrust::swap_ranges(policy, d.a, d.a + n, d.b)),
    CASE("tabulate", thrust::tabulate(policy, d.a, d.a + n, tripled{})),
    CASE("transform", thrust::transform(policy, d.a, d.a + n, d.out, tripled{})),
    CASE("transform_exclusive_scan",
         thrust::transform_exclusive_scan(policy, d.a, d.a + n, d.out, tripled{}, 0, plus{})),
    CASE("transform_if", thrust::transform_if(policy, d.a, d.a + n, d.out, tripled{}, is_odd{})),
    CASE("transform_inclusive_scan", thrust::transform_inclusive_scan(policy, d.a, d.a + n, d.out, tripled{}, plus{})),
    CASE("uninitialized_copy", thrust::uninitialized_copy(policy, d.a, d.a + n, d.out)),
    CASE("uninitialized_copy_n", thrust::uninitialized_copy_n(policy, d.a, n, d.out)),
    CASE("uninitialized_fill", thrust::uninitialized_fill(policy, d.a, d.a + n, 5)),
    CASE("uninitialized_fill_n", thrust::uninitialized_fill_n(policy, d.a, n, 5)),
    CASE("upper_bound (many values)", thrust::upper_bound(policy, d.sorted, d.sorted + n, d.a, d.a + n, d.out)),
#if CCCL_VERSION >= 3001000
    CASE("reduce_into", thrust::reduce_into(policy, d.a, d.a + n, d.out)),
    CASE("transform_if_n", thrust::transform_if_n(policy, d.a, n, d.out, tripled{}, is_odd{})),
    CASE("transform_n", thrust::transform_n(policy, d.a, n, d.out, tripled{})),
#endif
  };
}

} // namespace test
