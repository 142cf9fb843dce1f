// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// The programs in deferred algorithms, and the search as an expert would write it by hand.

#include "functors.cuh"
#include "harness/captured.h"

#include <thrust/system/cuda/deferred.h>

#include <cuda/stream_pool>

#include <memory>

namespace bench
{
namespace
{

namespace deferred = thrust::cuda::deferred;
using thrust::cuda::deferred_range;
using thrust::cuda::device_value;

// A turn of a loop costs about as much as a level, and a level with no vertices costs little.
constexpr int levels_in_turn = 8;

std::function<void()> search(const search_data& with)
{
  const auto size       = std::make_shared<device_value<int>>(with.stream);
  const auto candidates = std::make_shared<device_value<int>>(with.stream);
  const deferred_range frontier{with.frontier, with.vertices, size->data()};
  const deferred_range reached{with.candidates, with.edges, candidates->data()};
  const auto levels = std::make_shared<deferred::loop>(with.stream, size->data(), [&](deferred::loop::policy policy) {
    for (int level = 0; level < levels_in_turn; ++level)
    {
      deferred::expand(policy, frontier, reached, degree{with.offsets}, neighbour{with.offsets, with.targets});
      deferred::copy_if(policy, reached, frontier, claim{with.distances});
    }
  });
  return [with, size, candidates, levels] {
    start_search(with);
    size->set(1);
    levels->launch();
  };
}

// A thread for each vertex of the frontier, which is only right for small degrees, and no order in the next. The three
// sizes take turns: this level's, the next's, and one to clear.
__global__ void visit_level(search_data with, const visit* frontier, visit* next, int* sizes, int turn)
{
  const int size = sizes[turn % 3];
  const auto own = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (own == 0)
  {
    sizes[(turn + 2) % 3] = 0;
  }
  constexpr int lanes = 4; // For each vertex.
  for (int index = own / lanes; index < size; index += static_cast<int>(gridDim.x * blockDim.x) / lanes)
  {
    const visit at = frontier[index];
    for (int which = own % lanes; which < degree{with.offsets}(at); which += lanes)
    {
      if (const visit reached = neighbour{with.offsets, with.targets}(at, which); claim{with.distances}(reached))
      {
        next[atomicAdd(&sizes[(turn + 1) % 3], 1)] = reached;
      }
    }
  }
}

std::function<void()> search_by_hand(const search_data& with)
{
  const auto sizes  = std::make_shared<thrust::cuda::stream_vector<int>>(3, with.stream);
  const auto levels = std::make_shared<deferred::loop>(with.stream, sizes->data(), [&](deferred::loop::policy) {
    for (int level = 0; level < 12; ++level)
    {
      visit_level<<<512, 256, 0, with.stream>>>(with, level % 2 == 0 ? with.frontier : with.next,
                                                level % 2 == 0 ? with.next : with.frontier, sizes->data().get(), level);
    }
  });
  return [with, sizes, levels] {
    start_search(with);
    sizes->front() = 1;
    levels->launch();
  };
}

struct pipeline_state
{
  explicit pipeline_state(const call_data& data)
      : with(data)
      , kept(data.stream)
      , distinct(data.stream)
      , sum(data.stream)
  {}

  template <class Policy>
  void queue(Policy policy)
  {
    const deferred_range some{with.out, with.bound, kept.data()};
    const deferred_range few{with.other_out, with.bound, distinct.data()};
    deferred::copy_if(policy, deferred_range{with.random, with.count}, some, is_even{});
    deferred::sort(policy, some);
    deferred::unique_copy(policy, some, few);
    deferred::reduce(policy, few, sum.data());
  }

  call_data with;
  device_value<std::size_t> kept;
  device_value<std::size_t> distinct;
  device_value<unsigned> sum;
};

std::function<unsigned()> pipeline(const call_data& with)
{
  return [state = std::make_shared<pipeline_state>(with)] {
    state->queue(thrust::cuda::par_nosync.on(state->with.stream));
    return state->sum.get();
  };
}

std::function<unsigned()> pipeline_as_graph(const call_data& with)
{
  const auto state = std::make_shared<pipeline_state>(with);
  cuda::mr::workspace storage{with.preallocated, with.preallocated_bytes};
  return
    [state, graph = captured(with.stream, [&] { state->queue(thrust::cuda::par_nosync(storage).on(with.stream)); })] {
      check(cudaGraphLaunch(graph.get(), state->with.stream));
      return state->sum.get();
    };
}

// `sizes` are the input's, two outputs' and a result.
void make_call(algorithm which, const call_data& with, unsigned* sizes)
{
  const auto policy      = thrust::cuda::par_nosync.on(with.stream);
  const auto sized       = [&](auto* first, int size) { return deferred_range{first, with.bound, sizes + size}; };
  const auto in          = sized(with.random, 0);
  const auto runs        = sized(with.runs, 0);
  const auto places      = sized(with.places, 0);
  const auto out         = sized(with.out, 1);
  const auto other       = sized(with.other_out, 2);
  const auto wide        = sized(reinterpret_cast<unsigned long long*>(with.random), 0);
  const auto wide_out    = sized(reinterpret_cast<unsigned long long*>(with.out), 1);
  unsigned* const result = sizes + 3;
  switch (which)
  {
      // clang-format off
    case reduce: deferred::reduce(policy, in, result); break;
    case count_if: deferred::count_if(policy, in, result, is_even{}); break;
    case min_element: deferred::min_element(policy, in, result); break;
    case find_if: deferred::find_if(policy, runs, result, is_highest{}); break;
    case copy_if: deferred::copy_if(policy, in, out, is_even{}); break;
    case wide_copy_if: deferred::copy_if(policy, wide, wide_out, is_even{}); break;
    case unique_copy: deferred::unique_copy(policy, runs, out); break;
    case partition_copy: deferred::partition_copy(policy, in, out, other, is_even{}); break;
    case reduce_by_key: deferred::reduce_by_key(policy, runs, in, out, other); break;
    case inclusive_scan: deferred::inclusive_scan(policy, in, out); break;
    case wide_scan: deferred::inclusive_scan(policy, wide, wide_out); break;
    case scan_by_key: deferred::inclusive_scan_by_key(policy, runs, in, out); break;
    case sort: deferred::sort(policy, in); break;
    case wide_sort: deferred::sort(policy, wide); break;
    case sort_by_key: deferred::sort_by_key(policy, in, with.out); break;
    case comparator_sort: deferred::sort(policy, in, own_less{}); break;
    case comparator_sort_by_key: deferred::sort_by_key(policy, in, with.out, own_less{}); break;
    case for_each: deferred::for_each(policy, sized(with.out, 0), triple_in_place{}); break;
    case transform: deferred::transform(policy, in, out, triple{}); break;
    case copy: deferred::copy(policy, in, out); break;
    case fill: deferred::fill(policy, sized(with.out, 0), 7U); break;
    case gather: deferred::gather(policy, places, with.random, out); break;
    case scatter: deferred::scatter(policy, in, places, out); break;
    case lower_bound: deferred::lower_bound(policy, runs, places, out); break;
    default: deferred::expand(policy, in, out, few_copies{}, nth_copy{}); break;
      // clang-format on
  }
}

std::function<void()> call(algorithm which, const call_data& with)
{
  const auto sizes =
    std::make_shared<thrust::cuda::stream_vector<unsigned>>(4, static_cast<unsigned>(with.count), with.stream);
  return [=] { make_call(which, with, sizes->data().get()); };
}

void release_idle_memory()
{
  cuda::mr::default_stream_pool(0).trim();
}

} // namespace

const deferred_program_sets deferred_programs{
  {search, pipeline, call}, search_by_hand, pipeline_as_graph, release_idle_memory};

} // namespace bench
