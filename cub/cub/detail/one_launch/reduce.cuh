// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A reduction in one launch, which combines in the order of stock's two.

#pragma once

#include <cub/agent/agent_reduce.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/config.cuh>
#include <cub/detail/one_launch/between_blocks.cuh>
#include <cub/device/dispatch/tuning/tuning_reduce.cuh>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

// Stock gives each block one tile up to five for each multiprocessor, so the order is the same below that.
inline constexpr int reduce_tiles_per_multiprocessor = 4;

// The transform of a plain reduction. libcu++'s has changed its name.
struct unchanged
{
  template <class T>
  _CCCL_HOST_DEVICE T&& operator()(T&& value) const
  {
    return static_cast<T&&>(value);
  }
};

// `Init` is NullType if there is none.
template <class Sum, class In, class Transform, class Op, class Init, class Result>
struct reduction
{
  using sum = Sum;

  // Stock's tuning from sm_60 to before sm_100.
  using policy = typename detail::reduce::policy_hub<Sum, unsigned, Op>::Policy600::ReducePolicy;
#if CCCL_ASYNC_DETAIL_HAS_REDUCE_AGENT_OUTPUT
  using agent = detail::reduce::AgentReduce<policy, In, Sum*, unsigned, Op, Sum, Transform>;
#else
  using agent = detail::reduce::AgentReduce<policy, In, unsigned, Op, Sum, Transform>;
#endif

  static constexpr int threads    = policy::BLOCK_THREADS;
  static constexpr int tile_items = threads * policy::ITEMS_PER_THREAD;

  In in;
  Transform transform;
  Op op;
  Init init;
  Result* result;

  _CCCL_DEVICE void finish(Sum& total)
  {
    if constexpr (::cuda::std::is_same_v<Init, NullType>)
    {
      *result = total;
    }
    else
    {
      *result = op(init, total);
    }
  }
};

// The last block waits for the others, which have started, as stock's scan also assumes.
template <class Job, class Size>
_CCCL_VISIBILITY_HIDDEN __global__ __launch_bounds__(Job::threads) void reduce_kernel(scratch_halves scratch, Job job,
                                                                                      Size size)
{
  using sum          = typename Job::sum;
  using block_reduce = BlockReduce<sum, Job::threads, Job::policy::BLOCK_ALGORITHM>;
  __shared__ typename Job::agent::TempStorage for_tile;
  __shared__ typename block_reduce::TempStorage for_totals;
  const int count  = size.get();
  const int tiles  = divide_up(count, Job::tile_items);
  const int tile   = static_cast<int>(blockIdx.x);
  const int thread = static_cast<int>(threadIdx.x);
  if (tile >= tiles)
  {
    scratch.zero_for_next_kernel();
    return;
  }
  const int end = tile + 1 < tiles ? (tile + 1) * Job::tile_items : count;
  sum total     = typename Job::agent(for_tile, job.in, job.op, job.transform)
                    .ConsumeRange(static_cast<unsigned>(tile * Job::tile_items), static_cast<unsigned>(end));
  if (tiles > 1 && thread == 0)
  {
    tile_values<sum>::publish(*scratch.zeroed, tile, total);
  }
  scratch.zero_for_next_kernel();
  if (tiles > 1)
  {
    if (tile + 1 < tiles)
    {
      return;
    }
    __syncthreads(); // The first thread has published this tile's own.
    for (int other = thread; other < tiles; other += Job::threads)
    {
      sum seen;
      tile_values<sum>::await(*scratch.zeroed, other, seen);
      if (other == thread)
      {
        total = seen;
      }
      else
      {
        total = job.op(total, seen);
      }
    }
    total = block_reduce(for_totals).Reduce(total, job.op, tiles < Job::threads ? tiles : Job::threads);
  }
  if (thread == 0)
  {
    job.finish(total);
  }
}

// `MayRound` says whether the order of combining can change a result.
template <class Job, bool MayRound>
[[nodiscard]] bool reduce_covers(int bound)
{
  if (const int built_for = MayRound ? launcher::built_for() : 600; built_for < 600 || built_for >= 1000)
  {
    return false;
  }
  // Stock would combine a whole tile of totals in another order.
  const int tiles = divide_up(bound, Job::tile_items);
  return tiles == 1
         || (tiles < Job::tile_items && tiles <= reduce_tiles_per_multiprocessor * launcher::multiprocessors());
}

// For a size that it covers. If false, nothing has been done.
template <class Job, class Size>
[[nodiscard]] bool reduce(launcher& on, const Job& job, const Size& size)
{
  const int tiles = divide_up(size.bound(), Job::tile_items);
  const int words = tiles > 1 ? tiles * tile_values<typename Job::sum>::words : 0;
  return on.launch(reduce_kernel<Job, Size>, {tiles, Job::threads, words}, job, size);
}

} // namespace detail::one_launch
CUB_NAMESPACE_END
