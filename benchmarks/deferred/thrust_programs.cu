// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The programs in Thrust's own algorithms.

#include "functors.cuh"
#include "harness/lane.h"
#include "harness/one_block.h"

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/partition.h>
#include <thrust/scatter.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/transform_scan.h>
#include <thrust/unique.h>

namespace bench
{
namespace
{

// Each output finds its input among the scanned counts.
template <class In, class End, class Make>
struct expanded_at
{
  const In* in;
  const End* ends;
  int count;
  Make make;

  __host__ __device__ auto operator()(std::ptrdiff_t index) const
  {
    const auto place  = static_cast<End>(index);
    const auto source = thrust::upper_bound(thrust::seq, ends, ends + count, place) - ends;
    return make(in[source], place - (source != 0 ? ends[source - 1] : 0));
  }
};

template <class Policy, class In, class End, class CountOf, class Make>
End expand_with(Policy policy, cudaStream_t stream, const In* in, int count, End* ends, In* out, CountOf count_of,
                Make make)
{
  thrust::transform_inclusive_scan(policy, in, in + count, ends, count_of, cuda::std::plus<End>{});
  End total = 0;
  check(cudaMemcpyAsync(&total, ends + count - 1, sizeof(End), cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  thrust::tabulate(policy, out, out + total, expanded_at<In, End, Make>{in, ends, count, make});
  return total;
}

template <class MakePolicy>
std::function<void()> search(const search_data& with)
{
  return [with] {
    const auto policy = MakePolicy{}(with);
    start_search(with);
    for (int size = 1; size != 0;)
    {
      const int total = expand_with(policy, with.stream, with.frontier, size, with.ends, with.candidates,
                                    degree{with.offsets}, neighbour{with.offsets, with.targets});
      size            = static_cast<int>(
        thrust::copy_if(policy, with.candidates, with.candidates + total, with.frontier, claim{with.distances})
        - with.frontier);
    }
  };
}

template <class MakePolicy>
std::function<unsigned()> pipeline(const call_data& with)
{
  return [with] {
    const auto policy    = MakePolicy{}(with);
    unsigned* const kept = thrust::copy_if(policy, with.random, with.random + with.count, with.out, is_even{});
    thrust::sort(policy, with.out, kept);
    return thrust::reduce(policy, with.other_out, thrust::unique_copy(policy, with.out, kept, with.other_out));
  };
}

// clang-format off
struct waiting { template <class Data> auto operator()(const Data& with) const { return thrust::cuda::par.on(with.stream); } };
struct nosync { template <class Data> auto operator()(const Data& with) const { return thrust::cuda::par_nosync.on(with.stream); } };
// clang-format on

struct preallocated
{
  template <class Data>
  auto operator()(const Data& with) const
  {
    return thrust::cuda::par_nosync(one_block{with.preallocated, with.preallocated_bytes}).on(with.stream);
  }
};

#ifndef BENCH_ONLY_PROGRAMS
void make_call(algorithm which, const call_data& with)
{
  const auto policy    = preallocated{}(with);
  const int count      = with.count;
  unsigned* const in   = with.random;
  unsigned* const end  = in + count;
  unsigned* const out  = with.out;
  auto* const wide     = reinterpret_cast<unsigned long long*>(in);
  auto* const wide_out = reinterpret_cast<unsigned long long*>(out);
  const unsigned* runs = with.runs;
  switch (which)
  {
      // clang-format off
    case reduce: static_cast<void>(thrust::reduce(policy, in, end)); break;
    case count_if: static_cast<void>(thrust::count_if(policy, in, end, is_even{})); break;
    case min_element: static_cast<void>(thrust::min_element(policy, in, end)); break;
    case find_if: static_cast<void>(thrust::find_if(policy, runs, runs + count, is_highest{})); break;
    case copy_if: thrust::copy_if(policy, in, end, out, is_even{}); break;
    case wide_copy_if: thrust::copy_if(policy, wide, wide + count, wide_out, is_even{}); break;
    case unique_copy: thrust::unique_copy(policy, runs, runs + count, out); break;
    case partition_copy: thrust::partition_copy(policy, in, end, out, with.other_out, is_even{}); break;
    case reduce_by_key: thrust::reduce_by_key(policy, runs, runs + count, in, out, with.other_out); break;
    case inclusive_scan: thrust::inclusive_scan(policy, in, end, out); break;
    case wide_scan: thrust::inclusive_scan(policy, wide, wide + count, wide_out); break;
    case scan_by_key: thrust::inclusive_scan_by_key(policy, runs, runs + count, in, out); break;
    case sort: thrust::sort(policy, in, end); break;
    case wide_sort: thrust::sort(policy, wide, wide + count); break;
    case sort_by_key: thrust::sort_by_key(policy, in, end, out); break;
    case comparator_sort: thrust::sort(policy, in, end, own_less{}); break;
    case comparator_sort_by_key: thrust::sort_by_key(policy, in, end, out, own_less{}); break;
    case for_each: thrust::for_each(policy, out, out + count, triple_in_place{}); break;
    case transform: thrust::transform(policy, in, end, out, triple{}); break;
    case copy: thrust::copy(policy, in, end, out); break;
    case fill: thrust::fill(policy, out, out + count, 7U); break;
    case gather: thrust::gather(policy, with.places, with.places + count, in, out); break;
    case scatter: thrust::scatter(policy, in, end, with.places, out); break;
    case lower_bound: thrust::lower_bound(policy, runs, runs + count, with.places, with.places + count, out); break;
    default: expand_with(policy, with.stream, in, count, with.other_out, out, few_copies{}, nth_copy{}); break;
      // clang-format on
  }
}

std::function<void()> call(algorithm which, const call_data& with)
{
  return [=] { make_call(which, with); };
}
#endif

} // namespace

#ifdef BENCH_ONLY_PROGRAMS
const thrust_program_sets thrust_programs{{}, {search<nosync>, pipeline<nosync>, nullptr}, {}};
#else
const thrust_program_sets thrust_programs{
  {search<waiting>, pipeline<waiting>, nullptr}, {}, {search<preallocated>, pipeline<preallocated>, call}};
#endif

} // namespace bench
