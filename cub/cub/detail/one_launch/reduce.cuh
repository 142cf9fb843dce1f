// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

// A reduction in one launch. Where the order of combining can show, it is that of stock's two.

#pragma once

#include <cub/agent/agent_reduce.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/config.cuh>
#include <cub/detail/one_launch/between_blocks.cuh>
#include <cub/detail/one_launch/fold.cuh>
#include <cub/detail/one_launch/operands.cuh>
#include <cub/device/dispatch/tuning/tuning_reduce.cuh>

#include <cuda/std/__functional/operations.h>

CUB_NAMESPACE_BEGIN
namespace detail::one_launch
{

inline constexpr int reduce_blocks_per_multiprocessor = 8;

// Stock gives each block one tile up to five for each multiprocessor, so the order is the same below that.
inline constexpr int reduce_tiles_in_stock_order = 4;

// For sums of integers: up to about where stock's kernels draw level. A search has no limit.
inline constexpr int reduce_tiles_per_multiprocessor = 32;

// The transform of a plain reduction. libcu++'s has changed its name.
struct unchanged
{
  template <class T>
  _CCCL_HOST_DEVICE T&& operator()(T&& value) const
  {
    return static_cast<T&&>(value);
  }
};

// `Init` is NullType only in our own searches and counts.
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

  static constexpr int threads      = policy::BLOCK_THREADS;
  static constexpr int tile_items   = threads * policy::ITEMS_PER_THREAD;
  static constexpr bool stops_early = ::cuda::std::is_same_v<Op, first_found>;
  static constexpr bool has_init    = !::cuda::std::is_same_v<Init, NullType>;
  static constexpr bool is_order_free =
    !has_init
    || (::cuda::std::is_integral_v<Sum>
        && (::cuda::std::is_same_v<Op, ::cuda::std::plus<>> || ::cuda::std::is_same_v<Op, ::cuda::std::plus<Sum>>) );

  In in;
  Transform transform;
  Op op;
  Init init;
  Result result;

  _CCCL_DEVICE void finish(Sum& total, int count)
  {
    if constexpr (has_init)
    {
      auto start = one_launch::value_in(init);
      result(op(start, total), count);
    }
    else
    {
      result(total, count);
    }
  }
};

// The first thread gives its block's total. True only in the last block, whose threads then each hold a share of all
// the totals. It waits for the others, which have started, as stock's scan also assumes.
template <class Job>
_CCCL_DEVICE _CCCL_FORCEINLINE bool gather_totals(Job& job, scratch_halves scratch, int blocks,
                                                  typename Job::sum& total)
{
  const int block  = static_cast<int>(blockIdx.x);
  const int thread = static_cast<int>(threadIdx.x);
  const tile_values<typename Job::sum> published{scratch.zeroed, blocks};
  if (thread == 0)
  {
    published.publish(block, total);
  }
  scratch.zero_for_next_kernel();
  if (block + 1 < blocks)
  {
    return false;
  }
  __syncthreads(); // The first thread has published this block's own.
#pragma unroll 1
  for (int other = thread; other < blocks; other += Job::threads)
  {
    typename Job::sum seen;
    published.await(other, seen);
    if (other == thread)
    {
      total = seen;
    }
    else
    {
      total = job.op(total, seen);
    }
  }
  return true;
}

template <class Job, class Size>
_CCCL_VISIBILITY_HIDDEN __global__ __launch_bounds__(Job::threads) void reduce_kernel(scratch_halves scratch, Job job,
                                                                                      Size size)
{
  using sum       = typename Job::sum;
  const int count = size.get();
  const int tiles = ceil_div(count, Job::tile_items);
  const int block = static_cast<int>(blockIdx.x);
  int blocks      = lesser(tiles, static_cast<int>(gridDim.x));
  int stretch     = 1; // Of tiles, for each block.
  if (!Job::stops_early && tiles > blocks)
  {
    stretch = ceil_div(tiles, blocks);
    blocks  = ceil_div(tiles, stretch);
  }
  if (block >= blocks || blocks == 1)
  {
    scratch.zero_for_next_kernel();
  }
  if (block >= blocks)
  {
    return;
  }
  const int first = block * stretch * Job::tile_items;
  const int end   = block + 1 < blocks ? first + (stretch * Job::tile_items) : count;
  sum total;
  if constexpr (Job::is_order_free)
  {
    if constexpr (Job::stops_early)
    {
      total = one_launch::search_tiles(job, scratch.zeroed, blocks, tiles, count);
    }
    else
    {
      one_launch::start_afresh(total);
      one_launch::fold_items(job, total, first, end);
    }
    // All blocks and both stages run the same instructions. Fetching others for the last block would take 0.5 us.
#pragma unroll 1
    for (int holders = end - first, to_gather = blocks;; holders = blocks, to_gather = 1)
    {
      one_launch::fold_threads(job, total, holders);
      if (to_gather == 1)
      {
        break;
      }
      if (!one_launch::gather_totals(job, scratch, blocks, total))
      {
        return;
      }
    }
  }
  else
  {
    using block_reduce = BlockReduce<sum, Job::threads, Job::policy::BLOCK_ALGORITHM>;
    __shared__ typename Job::agent::TempStorage for_tile;
    __shared__ typename block_reduce::TempStorage for_totals;
    total = typename Job::agent(for_tile, job.in, job.op, job.transform)
              .ConsumeRange(static_cast<unsigned>(first), static_cast<unsigned>(end));
    if (blocks > 1)
    {
      if (!one_launch::gather_totals(job, scratch, blocks, total))
      {
        return;
      }
      total = block_reduce(for_totals).Reduce(total, job.op, lesser(blocks, Job::threads));
    }
  }
  if (threadIdx.x == 0)
  {
    job.finish(total, count);
  }
}

template <class Job>
[[nodiscard]] int reduce_blocks(int bound)
{
  return lesser(blocks_for(ceil_div(bound, Job::tile_items), reduce_blocks_per_multiprocessor),
                tile_values<typename Job::sum>::places);
}

// Stock has the job's tuning, and so its order, in code for these.
template <class... Architectures>
[[nodiscard]] constexpr bool have_our_tuning(Architectures... built)
{
  return ((built >= 600 && built < 1000) && ...);
}

// Where the order shows only in ties, as with an operator that chooses, any tuning will do.
template <class Job, bool MayRound = false>
[[nodiscard]] bool reduce_covers(int count)
{
  const int tiles = ceil_div(count, Job::tile_items);
  if (Job::is_order_free)
  {
    return !Job::has_init || tiles == 1 || tiles <= reduce_tiles_per_multiprocessor * multiprocessors();
  }
  // Stock would combine a whole tile of totals in another order.
  const bool keeps_order = tiles == 1
                           || (tiles < Job::tile_items && tiles <= tile_values<typename Job::sum>::places
                               && tiles <= reduce_tiles_in_stock_order * multiprocessors());
  return keeps_order && (!MayRound || have_our_tuning(CCCL_ASYNC_DETAIL_ARCHITECTURES) || have_our_tuning(built_for()));
}

template <class Launcher, class Job, class Size>
[[nodiscard]] auto reduce(Launcher& on, const Job& job, const Size& size)
{
  const int blocks = reduce_blocks<Job>(size.bound());
  const int words  = blocks > 1 ? tile_values<typename Job::sum>::words_for(blocks) : 0;
  return on.launch(reduce_kernel<Job, Size>, {blocks, Job::threads, words}, job, size);
}

} // namespace detail::one_launch
CUB_NAMESPACE_END
